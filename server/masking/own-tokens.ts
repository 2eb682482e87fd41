// With one of these, whoever reads the conversation could drive Reins. Other processes make them, at any time.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { reinsHome } from '../config/home';
import { learnFields } from './known-secrets';

const pathsIn = (folder: string) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);

/** Those of a listener, of the web backends, and of the servers that the extension keeps running. */
export function learnOwnTokens(): void {
  const home = reinsHome();
  const files = [
    join(home, 'server-token'),
    ...pathsIn(join(home, 'web')).map((backend) => join(backend, 'token')),
    ...pathsIn(join(home, 'servers')).filter((path) => path.endsWith('.json')),
  ];
  for (const path of files.filter(existsSync)) {
    try {
      const text = readFileSync(path, 'utf8');
      learnFields({ REINS_TOKEN: path.endsWith('.json') ? JSON.parse(text).token : text });
    } catch {
      // It is being written, and is read again before the next command.
    }
  }
}
