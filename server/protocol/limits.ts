/** Every size limit, in one place. docs/limits.md explains them to users. */
export const limits = {
  /** One JSON-RPC message. */
  messageBytes: 64 * 1024 * 1024,
  /** The connections of one listener. */
  clients: 128,
  /** What a client of a listener may leave unread, besides its largest message. */
  backlogBytes: 16 * 1024 * 1024,
  /** The text of one `turn/start`. */
  inputChars: 1024 * 1024,
  /** A selection, a diff or other text that the sidebar attaches. */
  attachmentChars: 60_000,
  imageBytes: 20 * 1024 * 1024,
  /** Linux refuses a single argument over 128 KiB. */
  commandBytes: 120_000,
  /** Commands that go on in the background, for each thread. */
  openCommands: 16,
  parallelCalls: 8,
  /** What the timeline keeps of a command's output: half from the start, half from the end. */
  keptOutputBytes: 128 * 1024,
  /** What the model is sent of any tool's output, unless it asks for another amount. */
  modelOutputBytes: 40_000,
  /** Each stream of `command/exec`, by default and at most. */
  execOutputBytes: 1024 * 1024,
  mostExecOutputBytes: 16 * 1024 * 1024,
  patchChars: 8 * 1024 * 1024,
  /** A file that a tool reads or edits, or whose change can be undone. */
  fileBytes: 16 * 1024 * 1024,
  /** The copy of one workspace, from which the bytes before a command are known. */
  snapshotEntries: 500_000,
  snapshotBytes: 1024 * 1024 * 1024,
  snapshotDays: 14,
  /** The editor needs the system's watches too. */
  watchedIgnoredDirectories: 2000,
  /** What the wildcards of `deny_read` match, and the folders in which they are looked for. Past either, no command runs. */
  deniedPaths: 500,
  deniedFolders: 100_000,
  /** Protected names in subfolders. Each costs a mount in every command. */
  guardedPaths: 200,
  /** For one search of a tree. The times of further folders are compared. */
  watchedIndexFolders: 25_000,
  envFileBytes: 256 * 1024,
  /** The contents that undo needs, for all threads together. */
  ledgerBytes: 1024 * 1024 * 1024,
  ledgerDays: 30,
  turnDiffChars: 8 * 1024 * 1024,
  threadPatchChars: 48 * 1024 * 1024,
  /** A list of changed files. Actions on all files are not limited. */
  listedFiles: 2000,
  /** All AGENTS.md files together, unless `project_doc_max_bytes` says otherwise. */
  instructionBytes: 32 * 1024,
  skillBytes: 256 * 1024,
  pageSize: 200,
  searchChars: 200,
  web: {
    bodyBytes: 32 * 1024 * 1024,
    tasks: 5000,
    /** Of one task, while it has no server. */
    pendingMessages: 20,
    streams: 1000,
    /** What an event stream may leave unread, besides its snapshot. */
    backlogBytes: 4 * 1024 * 1024,
    /** With the token, and without. A burst may be five times as many. */
    requestsPerSecond: 200,
    refusalsPerSecond: 10,
    /** The model requests that one container may have open. */
    relays: 8,
    /** A container that hears nothing from its backend for so long takes it for dead. */
    silenceSeconds: 120,
  },
} as const;
