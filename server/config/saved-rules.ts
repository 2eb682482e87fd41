// The approval rules as they stand in the files, for the user to look through.
import type { Result } from '../protocol/methods';
import type { ConfigLayers } from './layers';
import { type Rules, ruleKinds } from './schema';
import { type Table, valueAt, withValue } from './tables';
import { checkConfig } from './toml-file';

interface Rule {
  kind: keyof Rules;
  rule: string;
  project?: string | null | undefined;
}

export function listRules(config: ConfigLayers, cwd: string | null | undefined): Result<'reins/rules/list'>['rules'] {
  return config.layers({ cwd }).flatMap(({ name, table, text }) => {
    const { rules, projects = {} } = checkConfig(table, name, text);
    const sets = [
      [null, rules] as const,
      ...Object.entries(projects).map(([path, each]) => [path, each.rules] as const),
    ];
    return sets.flatMap(([project, set]) =>
      ruleKinds.flatMap((kind) =>
        [...new Set(set?.[kind])].map((rule) => ({ kind, rule, project, source: name, saved: name === config.path })),
      ),
    );
  });
}

export function withRule(table: Table, { kind, rule, project }: Rule, present: boolean): Table {
  const path = [...(project ? ['projects', project] : []), 'rules', kind];
  checkConfig(table, 'config.toml');
  const before = (valueAt(table, path) ?? []) as string[];
  const others = before.filter((each) => each.trim() !== rule);
  const isThere = others.length < before.length;
  if (isThere === present) return table;
  return withValue(table, path, present ? [...before, rule] : others);
}
