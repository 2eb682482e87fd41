// What `reins lsp` shares with an editor that has a Reins sidebar, and so starts it only when there is work for it.

/** The `initializationOptions`. */
export interface LanguageOptions {
  /** The editor has an app server and a chat of its own, and speaks `sidebarMessages`. */
  sidebar?: boolean;
  todoLens?: boolean;
}

export interface Task {
  text: string;
  attachments: { label: string; text: string }[];
}

export const sidebarMessages = {
  /** A request to the editor, which passes `{ method, params }` on to its app server. */
  request: 'reins/request',
  /** Hands the editor a `Task`. */
  compose: 'reins/compose',
  /** Tells the language server that findings or files may have changed. */
  refresh: 'reins/refresh',
} as const;

export const findingSource = 'Reins review';

/** The word must open a comment, so that prose and names that merely contain it get no lens. */
export const todoComment =
  /(?:(?:^|[\s;,)}\]{])(?:\/\/[/!]?|\/\*\*?|#{1,2}|--|<!--)|^[ \t]*(?:\*|;{1,4}|%{1,2}))[ \t]{0,8}(?:TODO|FIXME)\b/m;

/** Larger files are data or generated. */
export const longestTodoText = 1_000_000;

/** The user's file, a profile beside it, or a project's. */
export function isConfigPath(path: string, home: string | undefined): boolean {
  const [, folder] = /^(.*)[/\\](?:[^/\\]+\.)?config\.toml$/.exec(path) ?? [];
  // Editors differ on the case of a drive letter.
  return folder !== undefined && (/[/\\]\.reins$/.test(folder) || folder.toLowerCase() === home?.toLowerCase());
}
