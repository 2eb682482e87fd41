// What the command line asks for.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Mode, modes } from '../../client/modes';
import { parseCommandLine, UsageError } from '../../command-line';
import { imageInput } from '../cli/images';
import { remoteOptions, remoteServer } from '../servers';

const options = {
  model: { type: 'string', short: 'm' },
  mode: { type: 'string' },
  sandbox: { type: 'string', short: 's' },
  cd: { type: 'string', short: 'C' },
  'add-dir': { type: 'string', multiple: true },
  image: { type: 'string', short: 'i', multiple: true },
  last: { type: 'boolean' },
  ...remoteOptions,
} as const;

const modeNames = new Map<string, Mode | 'plan'>([
  ['ask', 'ask'],
  ['auto', 'auto'],
  ['read-only', 'readOnly'],
  ['full-access', 'fullAccess'],
  ['plan', 'plan'],
]);
const sandboxNames = new Map(Object.values(modes).map(({ sandbox }) => [sandbox as string, sandbox]));

function oneOf<Value>(option: string, name: string | undefined, known: Map<string, Value>): Value | undefined {
  if (name !== undefined && !known.has(name))
    throw new UsageError(`--${option} takes one of ${[...known.keys()].join(', ')}, and not "${name}".`);
  return known.get(name ?? '');
}

export function launchOf(args: string[]) {
  const { values, operands, overrides } = parseCommandLine(args, options, 3);
  const resumes = operands[0] === 'resume';
  if (values.last && !resumes) throw new UsageError('--last belongs to reins resume.');
  const rest = operands.slice(resumes ? 1 : 0);
  const threadId = resumes && !values.last ? rest.shift() : undefined;
  if (rest.length > 1) throw new UsageError(`Unexpected argument "${rest[1]}". Put the prompt in quotes.`);
  if (values.mode && values.sandbox) throw new UsageError('Give --mode or --sandbox, not both.');
  const mode = oneOf('mode', values.mode, modeNames);
  const permissions = mode && mode !== 'plan' ? modes[mode] : undefined;
  const remote = remoteServer(values, overrides);
  // A server behind a port may be on another machine, where our paths mean nothing.
  const sharesFiles = !values.remote || values.remote.startsWith('unix:');
  const directory = sharesFiles ? resolve(values.cd ?? '.') : (values.cd ?? '.');
  const roots = values['add-dir']?.map((root) => (sharesFiles ? resolve(root) : root));
  const missing = sharesFiles && roots?.find((root) => !statSync(root, { throwIfNoEntry: false })?.isDirectory());
  if (missing) throw new UsageError(`There is no directory ${missing}.`);
  const again = (['remote', 'remote-auth-token-env', 'profile'] as const).flatMap((name) => {
    const value = (values as Record<string, unknown>)[name];
    return typeof value === 'string' ? [`--${name}`, value] : [];
  });
  return {
    remote,
    address: values.remote,
    overrides,
    directory,
    roots,
    resumes,
    resumesLast: values.last,
    threadId,
    /** The options that `reins resume` needs too. */
    again,
    plans: mode === 'plan',
    prompt: rest[0],
    images: (values.image ?? []).map((path) => imageInput(path, remote !== undefined)),
    settings: {
      model: values.model,
      cwd: values.cd && directory,
      approvalPolicy: permissions?.approvalPolicy,
      sandbox: permissions?.sandbox ?? oneOf('sandbox', values.sandbox, sandboxNames),
    },
  };
}

export type Launch = ReturnType<typeof launchOf>;
