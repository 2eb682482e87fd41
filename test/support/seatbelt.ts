// Reads and evaluates the part of Seatbelt's language that Reins writes. It throws at anything else.
type Form = string | Form[];

function read(text: string): Form[][] {
  const open: Form[][] = [[]];
  for (const token of text.match(/#?"[^"]*"|[()]|[^\s()]+/g)) {
    if (token === '(') open.push([]);
    else if (token === ')') open.at(-2).push(open.pop());
    else open.at(-1).push(token.replace(/^#?"|"$/g, ''));
  }
  if (open.length !== 1) throw new Error('A bracket is left open.');
  return open[0] as Form[][];
}

/** What other projects have found `(deny default)` to leave open. */
const openByDefault = ['process-info-pidinfo', 'system-fcntl', 'file-link'];

/** Whether the arguments of `sandbox-exec` allow an operation on a path, a name, a target or an address. */
export function seatbelt(args: string[]): (operation: string, subject?: string) => boolean {
  const [[version], ...rules] = read(args[args.indexOf('-p') + 1]);
  if (version !== 'version') throw new Error('The version must come first.');
  const parameters = new Map(
    args.flatMap((arg, index) => (args[index - 1] === '-D' ? [arg.split(/=(.*)/s, 2) as [string, string]] : [])),
  );
  function textOf(form: Form): string {
    if (typeof form === 'string') return form;
    if (form[0] !== 'param' || !parameters.has(form[1] as string)) throw new Error(`Unknown value ${form}`);
    return parameters.get(form[1] as string);
  }
  function matches([filter, ...operands]: Form[], subject: string): boolean {
    if (filter === 'require-all') return operands.map((each) => matches(each as Form[], subject)).every(Boolean);
    const values = operands.map(textOf);
    switch (filter) {
      case 'subpath':
        return `${subject}/`.startsWith(values[0].replace(/\/?$/, '/'));
      case 'regex':
        return new RegExp(values[0], 's').test(subject);
      case 'sysctl-name-prefix':
        return subject.startsWith(values[0]);
      case 'xpc-service-name-prefix':
        return subject.startsWith(`xpc:${values[0]}`);
      case 'remote':
      case 'local':
        return /^[\d.]+:\d+$/.test(subject);
      case 'literal':
      case 'global-name':
      case 'sysctl-name':
      case 'target':
      case 'fcntl-command':
      case 'extension':
      case 'socket-domain':
      case 'socket-protocol':
        return values.includes(subject);
      default:
        throw new Error(`Unknown filter ${filter}`);
    }
  }

  return (operation, subject = '') => {
    const matching = rules.filter((rule) => {
      const filters = rule.filter(Array.isArray);
      return filters.length === 0 || filters.map((filter) => matches(filter, subject)).includes(true);
    });
    const last = (names: (name: string) => boolean) =>
      matching.findLast((rule) => rule.slice(1).some((name) => typeof name === 'string' && names(name)));
    const rule =
      last((name) => name === operation) ??
      last((name) => name.endsWith('*') && operation.startsWith(name.slice(0, -1))) ??
      (openByDefault.includes(operation) ? undefined : last((name) => name === 'default'));
    return rule?.[0] !== 'deny';
  };
}
