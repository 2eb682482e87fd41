import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { sandboxesNarrowestFirst } from '../../client/modes';
import { parseCommandLine, UsageError } from '../../command-line';
import { remoteOptions, remoteServer, remoteUsage } from '../servers';

export const usage = `Usage: reins exec [OPTIONS] [PROMPT]
       reins exec resume|fork [OPTIONS] ID|NAME|--last [PROMPT]
       reins exec review [OPTIONS] [--uncommitted|--base BRANCH|--commit SHA|INSTRUCTIONS]

Runs one turn. Progress goes to standard error, and the answer to standard output. Whatever needs an approval is
refused. Without PROMPT, or with "-", it is read from standard input. Beside a PROMPT, piped input is added to it.

  -s, --sandbox MODE            read-only, workspace-write or danger-full-access. The default is sandbox_mode
                                if config.toml sets it, and otherwise read-only.
  --full-auto                   workspace-write, also where config.toml says to ask first.
  --dangerously-bypass-approvals-and-sandbox
                                No sandbox. For a machine that is itself disposable.
  -C, --cd DIR                  Work in this directory.
  --add-dir DIR                 Another directory of the workspace.
  --worktree                    Work in a new git worktree.
  -m, --model NAME              The model.
  --provider ID                 Its provider. --oss stands for ollama.
  -i, --image FILE              Attach an image.
  --json                        Print events as JSON lines, in place of the answer.
  --output-schema FILE          A JSON Schema that the answer must fit.
  -o, --output-last-message FILE
                                Also write the answer to this file.
  --ephemeral                   Do not store the thread.
  --last [--all]                The thread last used in this directory, or in any.
  --color WHEN                  auto, always or never.
${remoteUsage}

Exit codes: 0 done, 1 failed, 2 wrong arguments or input, 3 the answer does not fit the schema, 128 + N signal N.`;

const text = { type: 'string' } as const;
const flag = { type: 'boolean' } as const;
const texts = { type: 'string', multiple: true } as const;

const options = {
  ...remoteOptions,
  sandbox: { ...text, short: 's' },
  'full-auto': flag,
  'dangerously-bypass-approvals-and-sandbox': flag,
  cd: { ...text, short: 'C' },
  'add-dir': texts,
  worktree: flag,
  model: { ...text, short: 'm' },
  provider: text,
  oss: flag,
  image: { ...texts, short: 'i' },
  json: flag,
  'output-schema': text,
  'output-last-message': { ...text, short: 'o' },
  ephemeral: flag,
  last: flag,
  all: flag,
  color: text,
  uncommitted: flag,
  base: text,
  commit: text,
  // Codex's other names for the above.
  yolo: flag,
  'local-provider': text,
  'experimental-json': flag,
  // Scripts for Codex pass these, which change nothing here.
  'skip-git-repo-check': flag,
  'thread-source': text,
  title: text,
  enable: texts,
  disable: texts,
  'cyber-access-program': text,
} as const;

type Action = 'start' | 'resume' | 'fork' | 'review';
type Option = keyof typeof options;

const only: [Action[], Option[]][] = [
  [['start'], ['worktree']],
  [['review'], ['uncommitted', 'base', 'commit']],
  [
    ['resume', 'fork'],
    ['last', 'all'],
  ],
  [
    ['start', 'resume', 'fork'],
    ['output-schema', 'image'],
  ],
];

export type Invocation = ReturnType<typeof parseInvocation>;

export function parseInvocation(args: string[]) {
  const { values, operands, overrides } = parseCommandLine(args, options, args.length);
  const quotedCount = args.includes('--') ? args.length - args.indexOf('--') - 1 : 0;
  const named = (['resume', 'fork', 'review'] as const).find((name) => name === operands[0]);
  const action: Action = named && operands.length > quotedCount ? named : 'start';
  const words = operands.slice(action === 'start' ? 0 : 1);
  const continues = action === 'resume' || action === 'fork';
  const thread = continues && !values.last ? words.shift() : undefined;
  const [prompt, extra] = words.filter((word) => word !== '-');

  for (const [actions, names] of only) {
    const misplaced = !actions.includes(action) && names.find((name) => values[name] !== undefined);
    if (misplaced) throw new UsageError(`--${misplaced} does not go with ${named ?? 'a new thread'}.`);
  }
  if (continues && !values.last && !thread) throw new UsageError(`${action} needs a thread's id or name, or --last.`);
  if (extra !== undefined) throw new UsageError(`Unexpected argument "${extra}". Put the prompt in quotes.`);
  const targets = [values.uncommitted, values.base, values.commit, words[0]];
  if (targets.filter((target) => target !== undefined).length > 1)
    throw new UsageError('Give only one of --uncommitted, --base, --commit and instructions.');

  const bypasses = values['dangerously-bypass-approvals-and-sandbox'] || values.yolo;
  const sandbox = oneOf('sandbox', values.sandbox, sandboxesNarrowestFirst);
  if (bypasses && ((sandbox ?? 'danger-full-access') !== 'danger-full-access' || values['full-auto']))
    throw new UsageError('The options ask both for a sandbox and for none.');
  const remote = remoteServer(values, overrides);
  const directory = (path: string) => {
    if (!remote && !statSync(path, { throwIfNoEntry: false })?.isDirectory())
      throw new UsageError(`There is no directory ${resolve(path)}.`);
    return resolve(path);
  };
  return {
    ...values,
    action,
    thread,
    prompt,
    wantsStdin: words.includes('-'),
    overrides,
    remote,
    sandbox: bypasses ? 'danger-full-access' : (sandbox ?? (values['full-auto'] ? 'workspace-write' : undefined)),
    neverAsks: bypasses || values['full-auto'],
    cd: values.cd === undefined ? undefined : directory(values.cd),
    roots: values['add-dir']?.map(directory),
    provider: values.provider ?? values['local-provider'] ?? (values.oss ? 'ollama' : undefined),
    json: values.json || values['experimental-json'],
    color: oneOf('color', values.color, ['auto', 'always', 'never']) ?? 'auto',
    unheeded: (['enable', 'disable', 'cyber-access-program'] as const).filter((name) => values[name]),
  };
}

function oneOf<const Choice>(option: Option, value: string | undefined, choices: Choice[]): Choice | undefined {
  if (value === undefined || choices.includes(value as Choice)) return value as Choice | undefined;
  throw new UsageError(`--${option} takes ${choices.join(', ')}, not "${value}".`);
}
