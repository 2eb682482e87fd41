import { FollowedThread } from '../client/followed-thread';
import { parseCommandLine, type ServeInProcess, UsageError } from '../command-line';
import { printableJson } from './cli/terminal';
import { withConnection } from './servers';

export const usage = `Usage: reins debug app-server send-message-v2 TEXT

Runs one turn, and prints each message of it on a line: ">" before the client's, "<" before the server's.
Approvals are declined.`;

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { operands, overrides } = parseCommandLine(args, {}, 3);
  const [target, action, text] = operands;
  if (target !== 'app-server' || action !== 'send-message-v2' || !text)
    throw new UsageError('debug takes: app-server send-message-v2 TEXT');
  const dial = () =>
    serve(overrides, (from, json) =>
      console.log(`${from === 'client' ? '>' : '<'} ${printableJson(JSON.parse(json))}`),
    );
  const turn = await withConnection('reins_debug', { dial }, async (connection) => {
    const opened = await connection.request('thread/start', {});
    return new FollowedThread(connection, opened, { approve: () => 'decline' }).run({
      input: [{ type: 'text', text }],
    });
  });
  if (turn.error) throw new Error(turn.error.message);
  return 0;
}
