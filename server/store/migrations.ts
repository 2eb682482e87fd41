/** Entry N takes a store from version N to N + 1. A released entry never changes. */
export const migrations = [
  `
  CREATE TABLE threads (
    id          TEXT PRIMARY KEY,
    forked_from TEXT,
    originator  TEXT NOT NULL,
    cli_version TEXT NOT NULL,
    created_ms  INTEGER NOT NULL,
    updated_ms  INTEGER NOT NULL,
    -- Grows with each write, so that a process can tell when another has written.
    revision    INTEGER NOT NULL,
    preview     TEXT NOT NULL,
    name        TEXT,
    archived    INTEGER NOT NULL DEFAULT 0,
    settings    TEXT NOT NULL,
    usage       TEXT NOT NULL,
    cwd         TEXT AS (settings ->> 'cwd') STORED
  ) STRICT;
  CREATE INDEX threads_by_creation ON threads (created_ms, id);
  CREATE INDEX threads_by_update ON threads (updated_ms, id);

  CREATE TABLE turns (
    key          INTEGER PRIMARY KEY,
    thread_id    TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    id           TEXT NOT NULL,
    status       TEXT NOT NULL,
    error        TEXT,
    started_ms   INTEGER NOT NULL,
    completed_ms INTEGER,
    -- The process that runs the turn, while it does.
    holder       TEXT
  ) STRICT;
  CREATE INDEX turns_by_thread ON turns (thread_id);

  -- What the user sees.
  CREATE TABLE items (
    key      INTEGER PRIMARY KEY,
    turn_key INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    json     TEXT NOT NULL
  ) STRICT;
  CREATE INDEX items_by_turn ON items (turn_key);

  -- What the model is sent.
  CREATE TABLE history (
    key      INTEGER PRIMARY KEY,
    turn_key INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    json     TEXT NOT NULL
  ) STRICT;
  CREATE INDEX history_by_turn ON history (turn_key);

  -- Acknowledged input that joins the history at the next request, since it may not part a call from its output.
  CREATE TABLE queued_input (
    key      INTEGER PRIMARY KEY,
    turn_key INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    json     TEXT NOT NULL
  ) STRICT;

  CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
  CREATE TABLE blob_uses (
    turn_key INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    hash     TEXT NOT NULL,
    PRIMARY KEY (turn_key, hash)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX blob_uses_by_hash ON blob_uses (hash);
  `,
  `
  -- The change ledger.
  CREATE TABLE changes (
    thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    seq       INTEGER NOT NULL,
    path      TEXT NOT NULL,
    kind      TEXT NOT NULL,
    turn_id   TEXT,
    saved_ms  INTEGER NOT NULL,
    json      TEXT NOT NULL,
    PRIMARY KEY (thread_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX changes_by_path ON changes (thread_id, path);
  CREATE INDEX changes_by_turn ON changes (thread_id, turn_id);
  CREATE INDEX changes_by_time ON changes (saved_ms);

  -- The bytes stand apart, so that marking a use does not write them again.
  CREATE TABLE contents (
    key     INTEGER PRIMARY KEY,
    hash    TEXT NOT NULL UNIQUE,
    size    INTEGER NOT NULL,
    used_ms INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE content_bytes (key INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE, bytes BLOB NOT NULL) STRICT;

  CREATE TABLE undos (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    thread_id     TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    file_count    INTEGER NOT NULL,
    message_count INTEGER NOT NULL DEFAULT 0,
    stub_turn_key INTEGER,
    is_recent     INTEGER NOT NULL DEFAULT 1
  ) STRICT;
  CREATE INDEX undos_by_thread ON undos (thread_id);

  CREATE TABLE actions (
    key        INTEGER PRIMARY KEY,
    thread_id  TEXT NOT NULL,
    turn_id    TEXT NOT NULL,
    holder     TEXT NOT NULL,
    snapshot   TEXT NOT NULL,
    root       TEXT NOT NULL,
    label      TEXT NOT NULL,
    started_ms INTEGER NOT NULL,
    seen_ms    INTEGER NOT NULL
  ) STRICT;
  `,
  `
  -- What a search looks through. search-index.ts fills it in after the turn.
  CREATE TABLE turn_texts (
    turn_key INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    -- 0: not read yet, 1: read, 2: in the full-text index too.
    state    INTEGER NOT NULL DEFAULT 0,
    words    TEXT NOT NULL DEFAULT '',
    text     TEXT NOT NULL DEFAULT ''
  ) STRICT;
  CREATE INDEX turn_texts_backlog ON turn_texts (turn_key, state) WHERE state < 2;
  INSERT INTO turn_texts (turn_key) SELECT key FROM turns;
  CREATE TRIGGER turn_added AFTER INSERT ON turns BEGIN INSERT INTO turn_texts (turn_key) VALUES (new.key); END;

  -- The index can only forget words that it is told.
  CREATE TABLE dropped_texts (turn_key INTEGER PRIMARY KEY, words TEXT NOT NULL) STRICT;
  CREATE TRIGGER text_dropped AFTER DELETE ON turn_texts WHEN old.state = 2
  BEGIN INSERT INTO dropped_texts VALUES (old.turn_key, old.words); END;

  ALTER TABLE threads ADD COLUMN worktree TEXT;
  CREATE TABLE brought_files (
    key      INTEGER PRIMARY KEY,
    worktree TEXT NOT NULL,
    name     TEXT NOT NULL,
    replaced TEXT,
    kind     TEXT,
    mode     INTEGER,
    bytes    BLOB NOT NULL
  ) STRICT;
  CREATE INDEX brought_files_by_name ON brought_files (worktree, name);
  `,
  `
  CREATE INDEX reviews ON items (turn_key) WHERE json LIKE '{"type":"exitedReviewMode"%';
  CREATE TABLE dismissed_findings (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  `,
  `
  -- The journal's notes whose writes are in the ledger, and so must not be taken back.
  CREATE TABLE settled_notes (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  -- Has a row if this store was rebuilt from a damaged one.
  CREATE TABLE repairs (at_ms INTEGER NOT NULL, notice TEXT NOT NULL) STRICT;

  -- The first undos named only the earliest entry that they took back.
  UPDATE changes SET json = json_set(json_remove(json, '$.reaches'), '$.undoes', json_array(json ->> 'reaches', seq - 1))
  WHERE json ->> 'reaches' NOT NULL;
  `,
];
