import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Link } from '../../server/protocol/peer';
import { dial } from '../../server/transport/dial';
import { digestOf, newToken } from '../../server/transport/tokens';
import { type KeptRecord, readRecord } from './choice';
import { followLog } from './log-file';
import { bundledOptions, type Log } from './processes';

/** For how long a turn goes on without a window. */
const aloneSeconds = 30;
const startLimitMs = 15_000;
const stopLimitMs = 3000;
const lookMs = 10;

/** The bundled server, detached so that its turns outlast a reload. Left alone, it stops by itself. */
export class KeptServer {
  #record: KeptRecord | undefined;
  /** Only the window that has started the server learns how it ended. */
  #ending: Promise<string> | undefined;

  constructor(
    private readonly script: string,
    private readonly files: string,
    private readonly log: Log,
  ) {}

  /** `replacesOtherBuild` is for a window's first server only, or windows of two builds would take turns for ever. */
  async attach(replacesOtherBuild: boolean): Promise<Link> {
    const build = `${this.script} ${statSync(this.script).mtimeMs}`;
    this.#record = readRecord(this.files);
    let link = this.#record?.build === build || !replacesOtherBuild ? await this.#dial() : undefined;
    if (link) this.log.info(`Attached to the server that was kept running, process ${this.#record?.pid}`);
    else await this.stop();
    link ??= await this.#start(build);

    let lastWords = '';
    const stopLog = followLog(`${this.files}.log`, (text) => {
      this.log.warn(text.trimEnd());
      lastWords = (lastWords + text).replace(/^Listening on .*\n/, '').slice(-1000);
    });
    const closed = link.closed.then(async () => {
      const ending = this.#ending && (await Promise.race([this.#ending, sleep(100)]));
      stopLog();
      return `${ending ?? 'The server has gone.'}\n${lastWords}`.trim();
    });
    return { ...link, closed };
  }

  /** Running turns are saved as interrupted. */
  async stop(): Promise<void> {
    if (!this.#record) return;
    const { pid, socketPath } = this.#record;
    // The id of a process that has ended may be another's by now. The socket is this server's alone.
    const probe = connect(socketPath);
    const isListening = await once(probe, 'connect').then(Boolean, () => false);
    probe.destroy();
    if (isListening) await end(pid);
    if (process.platform !== 'win32') rmSync(socketPath, { force: true });
  }

  async #dial(): Promise<Link | undefined> {
    return this.#record && dial({ socketPath: this.#record.socketPath }, this.#record.token).catch(() => undefined);
  }

  async #start(build: string): Promise<Link> {
    const directory = dirname(this.files);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // With a new name each time, two windows that start together cannot collide, and nobody can take a pipe's name first.
    const name = randomBytes(8).toString('hex');
    const socketPath = process.platform === 'win32' ? `\\\\.\\pipe\\reins-${name}` : join(directory, name);
    const token = newToken();
    const args = [
      ...['--listen', `unix://${socketPath}`, '--exit-when-alone', String(aloneSeconds)],
      ...['--ws-token-sha256', digestOf(token).toString('hex')],
    ];
    const logFile = openSync(`${this.files}.log`, 'w', 0o600);
    const child = spawn(process.execPath, [this.script, 'app-server', ...args], {
      ...bundledOptions(),
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'ignore', logFile],
    });
    closeSync(logFile);
    child.unref();
    this.#ending = once(child, 'exit').then(
      ([code, signal]) => `The server ended with ${signal ?? `exit code ${code}`}.`,
      String,
    );
    this.#record = { socketPath, token, pid: child.pid as number, build };

    for (const deadline = Date.now() + startLimitMs; Date.now() < deadline; ) {
      const link = await this.#dial();
      if (link) {
        writeFileSync(`${this.files}.json`, JSON.stringify(this.#record), { mode: 0o600 });
        return link;
      }
      if (await Promise.race([this.#ending, sleep(lookMs)])) break;
    }
    child.kill('SIGKILL');
    throw new Error(`It did not come to listen. ${readFileSync(`${this.files}.log`, 'utf8').trim()}`);
  }
}

async function end(pid: number): Promise<void> {
  try {
    process.kill(pid, 'SIGTERM');
    for (const deadline = Date.now() + stopLimitMs; Date.now() < deadline; await sleep(lookMs)) process.kill(pid, 0);
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended.
  }
}
