/** Every size limit, in one place. docs/limits.md explains them to users. */
export const limits = {
  /** One JSON-RPC message. */
  messageBytes: 64 * 1024 * 1024,
  /** A websocket can skip a message only by reading it. Past this, the connection is closed instead. */
  frameBytes: 128 * 1024 * 1024,
  /** Of a message, a tool call's arguments, and an MCP server's schemas and results. */
  jsonDepth: 128,
  /** In one message. Parsed, each takes many times the room of its text. */
  jsonValues: 1_000_000,
  /** Those of one client that have no answer yet. */
  openRequests: 1024,
  /** Of a thread or a client. */
  nameChars: 1000,
  /** The connections of one listener. */
  clients: 128,
  /** What a client of a listener may leave unread, besides its largest message. */
  backlogBytes: 16 * 1024 * 1024,
  /** What a client on a pipe may leave unread and still get live output, and at all. */
  pipeLiveBytes: 4 * 1024 * 1024,
  pipeBacklogBytes: 128 * 1024 * 1024,
  /** The text of one `turn/start`. */
  inputChars: 1024 * 1024,
  inputParts: 1000,
  inputImages: 100,
  /** Together. In base64, they still fit in a message. */
  inputImageBytes: 40 * 1024 * 1024,
  /** Messages to a running turn that the model has not read yet. */
  waitingInputs: 100,
  /** One reply of the model: each message or thought, the number of those and of calls, and all that is sent. */
  replyChars: 4 * 1024 * 1024,
  replyParts: 16_384,
  replyBytes: 128 * 1024 * 1024,
  /** A selection, a diff or other text that the sidebar attaches. */
  attachmentChars: 60_000,
  imageBytes: 20 * 1024 * 1024,
  /** Linux refuses a single argument over 128 KiB. */
  commandBytes: 120_000,
  /** A longer command is never a plain read, and matches no allow rule. */
  plainCommandChars: 8000,
  /** Shells within shells, such as `bash -c` and `eval`, that deny rules look into. */
  shellDepth: 8,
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
  patchFiles: 10_000,
  /** Placing the hunks of one file may take as long as this many passes over it. */
  patchPasses: 100,
  /** Linux takes no more. */
  patchPathChars: 4096,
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
  frontMatterChars: 16 * 1024,
  skillDescriptionChars: 1024,
  ignoreFileBytes: 1024 * 1024,
  ignoreRuleChars: 1024,
  pageSize: 200,
  searchChars: 200,
  /** What the sidebar formats. `marks` are the `*`, `_` and `~` of one paragraph. */
  markdown: { chars: 200_000, lines: 10_000, nestedLines: 1000, depth: 32, marks: 500, columns: 100 },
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
