import { exitSoon, parseCommandLine, stopSignal, UsageError } from '../command-line';
import { limits } from '../protocol/limits';
import { declareContained, isContained } from '../sandbox/contained';
import { jsonlServer } from '../transport/jsonl';
import { startApp, stopApp } from './app-server';
import { Session } from './session';

export const usage = `Usage: reins app-server [--listen ADDRESS]
       reins app-server generate-ts|generate-json-schema|generate-reference --out DIR

Serves JSON-RPC, or writes the protocol's TypeScript types, JSON Schemas or reference page.

  --listen ADDRESS        stdio:// (the default), ws://IP:PORT, unix://PATH, or unix:// for a socket in Reins's home.
  --ws-token-file FILE    The token that clients must send. For ws://, one is made if you give none.
  --ws-token-sha256 HEX   The SHA-256 of that token, in place of the file.
  --exit-when-alone SECS  Stop when the last client has left. A running turn gets so long, and is then interrupted.
  --contained             For the containers of reins web. Runs commands with no sandbox of its own, and has the client
                          send the model requests.`;

export async function run(args: string[]): Promise<number> {
  const { values, operands, overrides } = parseCommandLine(
    args,
    {
      listen: { type: 'string', default: 'stdio://' },
      'ws-token-file': { type: 'string' },
      'ws-token-sha256': { type: 'string' },
      'exit-when-alone': { type: 'string' },
      contained: { type: 'boolean' },
      out: { type: 'string', short: 'o' },
      // Codex's clients pass these, which change nothing here.
      'ws-auth': { type: 'string', default: 'capability-token' },
      stdio: { type: 'boolean' },
      experimental: { type: 'boolean' },
    },
    1,
  );
  if (values['ws-auth'] !== 'capability-token') throw new UsageError('--ws-auth can only be capability-token.');
  if (values.contained && values.listen !== 'stdio://') throw new UsageError('--contained cannot go with --listen.');
  if (values.contained) declareContained();
  if (operands[0]) (await import('../frontends/generate')).generate(operands[0], values.out);
  else if (values.listen === 'stdio://') await serveStdio(overrides);
  else await (await import('./listener')).serveSocket(values, overrides);
  return 0;
}

/** Serves one client, until it leaves or stops reading, or the process is told to stop. */
async function serveStdio(overrides: string[]): Promise<void> {
  const app = await startApp(overrides);
  const [signalled, stalled] = [stopSignal(), Promise.withResolvers<'stalled'>()];
  const peer = jsonlServer(process.stdin, process.stdout, () => stalled.resolve('stalled'));
  const endings = [new Session(peer, app).closed, signalled, stalled.promise, ...(isContained() ? [silence()] : [])];
  const ending = await Promise.race(endings);
  await stopApp(app);
  void signalled.then(() => exitSoon(0));
  if (ending !== 'stalled') return;
  exitSoon(1);
  throw new Error(`The client has left more than ${limits.pipeBacklogBytes} bytes unread, which is the limit.`);
}

/** A cut network may never close the input, so the client sends empty lines to show that it is there. */
function silence(): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, limits.web.silenceSeconds * 1000);
    process.stdin.on('data', () => timer.refresh());
  });
}
