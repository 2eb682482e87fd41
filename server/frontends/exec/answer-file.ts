import { accessSync, closeSync, constants, lstatSync, openSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UsageError } from '../../command-line';
import { messageOf } from '../../protocol/errors';

const { O_WRONLY, O_CREAT, O_TRUNC, O_NOFOLLOW, O_NONBLOCK, W_OK } = constants;

/** Checks now, before tokens are spent, that `path` can be written, and returns the means to. Until then it is untouched. */
export function prepareAnswerFile(path: string): (answer: string) => void {
  const problem = (error: unknown) => `Cannot write ${path}: ${messageOf(error)}`;
  try {
    const write = writerOf(path);
    return (answer) => {
      try {
        write(answer);
      } catch (error) {
        throw new Error(problem(error));
      }
    };
  } catch (error) {
    throw new UsageError(problem(error));
  }
}

function writerOf(path: string): (answer: string) => void {
  const stats = lstatSync(path, { throwIfNoEntry: false }) && statSync(path);
  if (stats?.isDirectory() || /(?:^|[/\\])$/.test(path)) throw new Error('it is a directory.');
  accessSync(stats ? path : dirname(path), W_OK);
  // A device or a pipe, such as /dev/stderr.
  if (stats && !stats.isFile()) return (answer) => writeFileSync(path, answer);

  const location = stats ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path));
  return (answer) => {
    // This write is outside the sandbox, so it follows no link that a command has made meanwhile.
    if (realpathSync(dirname(location)) !== dirname(location)) throw new Error('its directory has become a link.');
    const file = openSync(location, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK);
    writeFileSync(file, answer);
    closeSync(file);
  };
}
