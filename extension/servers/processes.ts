import { homedir } from 'node:os';

export type Log = Record<'info' | 'warn', (text: string) => void>;

/** The bundled server runs on the editor's own runtime, and away from the workspace, which must not supply its programs. */
export const bundledOptions = () => ({ cwd: homedir(), env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } });
