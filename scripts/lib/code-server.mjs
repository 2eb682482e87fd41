import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ensureCodeServer } from './setup.mjs';

const defaultSettings = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  // The built-in extensions do not heed --disable-telemetry.
  'telemetry.telemetryLevel': 'off',
};

/** Starts code-server on loopback, with the extension installed and all its state under `directory`. */
export async function startCodeServer({ directory, vsix, folder, env, settings, trustAll = false }) {
  const [node, entry] = ensureCodeServer();
  const userData = join(directory, 'user-data');
  const settingsFile = join(userData, 'User', 'settings.json');
  mkdirSync(join(userData, 'User'), { recursive: true });
  if (!existsSync(settingsFile))
    writeFileSync(settingsFile, JSON.stringify({ ...defaultSettings, ...settings }, null, 2));

  const secret = randomBytes(32).toString('hex');
  const base = [
    entry,
    '--config',
    join(directory, 'config.yaml'),
    '--user-data-dir',
    userData,
    '--extensions-dir',
    join(directory, 'extensions'),
  ];
  // With this variable set, code-server would hand the folder to the editor whose terminal we are in.
  const { VSCODE_IPC_HOOK_CLI: _, ...inherited } = env;
  const options = { env: { ...inherited, EXTENSIONS_GALLERY: '{}', HASHED_PASSWORD: secret } };
  await promisify(execFile)(node, [...base, '--install-extension', vsix, '--force'], options);

  const flags = [
    '--bind-addr',
    '127.0.0.1:0',
    '--auth',
    'password',
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-proxy',
  ];
  const child = spawn(node, [...base, ...flags, ...(trustAll ? ['--disable-workspace-trust'] : [])], {
    ...options,
    detached: true,
  });
  const exited = once(child, 'exit');
  const address = await listeningAddress(child);
  const gate = await signInGate(secret, folder ? `${address}?folder=${encodeURIComponent(folder)}` : address);

  async function stop() {
    gate.close();
    try {
      process.kill(-child.pid, 'SIGTERM');
    } catch {
      // It has ended already.
    }
    await exited;
  }
  return { url: gate.url, stop, exited };
}

function listeningAddress(child) {
  let output = '';
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output = (output + chunk).slice(-4000);
        const address = /listening on (http:\S+)/.exec(output)?.[1];
        if (address) resolve(address);
      });
    }
    child.on('exit', () => reject(new Error(`code-server did not start:\n${output}`)));
  });
}

/**
 * An editor is a shell, so it needs a password even on loopback. This secret address spares the user the typing:
 * it sets the session cookie, which holds for every port of the host, and sends the browser on.
 */
async function signInGate(secret, destination) {
  const path = `/${randomBytes(16).toString('hex')}`;
  const server = createServer((request, response) => {
    const signedIn = {
      location: destination,
      'set-cookie': `code-server-session=${secret}; Path=/; HttpOnly; SameSite=Lax`,
    };
    response.writeHead(...(request.url === path ? [302, signedIn] : [404])).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}${path}`, close: () => server.close().closeAllConnections() };
}
