import { answerOf } from '../../client/item-words';
import { type ServeInProcess, UsageError } from '../../command-line';
import { messageOf } from '../../protocol/errors';
import { lendRunKey, runKeyVariable } from '../cli/run-key';
import { withConnection } from '../servers';
import { prepareAnswerFile } from './answer-file';
import { type Invocation, parseInvocation } from './arguments';
import { EventReporter } from './event-reporter';
import { type InputEvents, readImages, readPrompt } from './input';
import { runTurn, type Task } from './run-turn';
import { exitCodes, Failure, outputFailure, Stop } from './stop';
import { TextReporter } from './text-reporter';

export { usage } from './arguments';

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const invocation = parseInvocation(args);
  const { remote, overrides, 'output-schema': schemaPath, 'output-last-message': answerPath } = invocation;
  const schema = schemaPath === undefined ? undefined : (await import('./answer-schema')).readAnswerSchema(schemaPath);
  const writeAnswer = answerPath === undefined ? undefined : prepareAnswerFile(answerPath);
  const tidy = (message: string) => schema?.unfenced(message) ?? message;
  const log = new TextReporter(invocation.color);
  const reporter = invocation.json ? new EventReporter(log, tidy) : log;
  // Progress that nobody reads is no reason to stop.
  process.stderr.on('error', () => {});
  for (const name of invocation.unheeded) reporter.warn(`--${name} has no effect in Reins.`);
  if (remote && runKeyVariable()) reporter.warn(`${runKeyVariable()} is not sent: a remote server uses its own key.`);

  const stop = new Stop();
  const lateInput =
    'Standard input came after the turn had started without it. To wait for it, add "-" after the prompt.';
  const task = await readTask(invocation, schema?.json, {
    warn: (message) => reporter.warn(message),
    late: () => stop.request(new Failure(lateInput, exitCodes.failed)),
  });
  stop.watchProcess();
  try {
    const server = remote ?? { dial: () => serve(overrides) };
    const { turn, usage } = await withConnection('reins_exec', server, async (connection) => {
      if (!remote) await lendRunKey(connection);
      return runTurn(connection, invocation, task, reporter, stop.signal);
    });
    stop.signal.throwIfAborted();
    if (turn.status !== 'completed') throw new Error(turn.error?.message ?? 'Another client has stopped the turn.');
    const answer = tidy(answerOf(turn));
    const problem = schema?.problemOf(answer);
    if (problem) throw new Failure(`The answer does not fit the schema: ${problem}.`, exitCodes.misfit);
    writeAnswer?.(answer);
    await print(reporter.succeed(answer, usage));
    return 0;
  } catch (error) {
    const cause = stop.signal.aborted ? stop.signal.reason : error;
    const exitCode = cause instanceof Failure ? cause.exitCode : exitCodes.failed;
    reporter.fail(messageOf(cause), exitCode > exitCodes.signal);
    return exitCode;
  }
}

async function readTask(
  invocation: Invocation,
  outputSchema: Record<string, unknown> | undefined,
  events: InputEvents,
): Promise<Task> {
  const { action, base, commit, prompt, wantsStdin } = invocation;
  if (action !== 'review') {
    const images = readImages(invocation);
    return { input: [{ type: 'text', text: await readPrompt(invocation, events) }, ...images], outputSchema };
  }
  // An empty variable in a script must not turn into a review of something else.
  if (base === '' || commit === '') throw new UsageError('--base and --commit need a revision.');
  if (base) return { target: { type: 'baseBranch', branch: base } };
  if (commit) return { target: { type: 'commit', sha: commit } };
  if (prompt === undefined && !wantsStdin) return { target: { type: 'uncommittedChanges' } };
  return { target: { type: 'custom', instructions: await readPrompt(invocation, events) } };
}

/** A reader such as `head` may leave once it has had enough. */
const print = (text: string) =>
  new Promise<void>((resolve, reject) =>
    process.stdout.write(text, (error?: NodeJS.ErrnoException | null) =>
      error && error.code !== 'EPIPE' ? reject(outputFailure(error)) : resolve(),
    ),
  );
