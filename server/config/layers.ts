import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { invalidRequest } from '../protocol/errors';
import type { LayerSource } from '../protocol/requests/config';
import { entryAt, realLocation } from '../sandbox/paths';
import { inProject } from '../worktree/places';
import { defaultHome, resolveUserPath } from './home';
import { projectDirectories } from './project';
import { type Config, defaults, type Rules, ruleKinds } from './schema';
import { expand, isTable, merge, type Table, valueAt } from './tables';
import { checkConfig, readToml } from './toml-file';

export interface Layer {
  source: LayerSource;
  /** The file, or words for what has none. */
  name: string;
  table: Table;
  text?: string;
  /** Why the layer does not count. */
  ignored?: string;
}

/** Whose view of the configuration: a thread's, or with nothing given, the server's. */
export interface Scope {
  cwd?: string | null | undefined;
  config?: Table | null | undefined;
}

/** The configuration in layers, lowest first: defaults, user, profile, trusted project, `-c`, thread. A saved change counts from the next read. */
export class ConfigLayers {
  readonly path: string;
  readonly #commandLine: Table;
  #last?: { tables: Table[]; cwd: Scope['cwd']; config: Config };

  constructor(
    private readonly home: string,
    commandLine: Table,
  ) {
    this.path = join(home, 'config.toml');
    this.#commandLine = expand(commandLine);
  }

  /** As last read, for a setting that is not worth failing over. */
  get latest(): Config | undefined {
    return this.#last?.config;
  }

  read(scope: Scope = {}): Config {
    const layers = this.layers(scope).filter(({ ignored }) => !ignored);
    const tables = layers.map(({ table }) => table);
    const last = this.#last;
    if (
      last &&
      last.cwd === scope.cwd &&
      last.tables.length === tables.length &&
      last.tables.every((table, index) => table === tables[index])
    ) {
      return last.config;
    }
    const checked = layers.map(({ table, name, text }) => checkConfig(table, name, text));
    const config = checkConfig(mergeLayers(layers), 'Configuration');
    // Rules and deny lists add up, so that no layer can drop what another denies.
    const root = scope.cwd ? projectDirectories(inProject(scope.cwd))[0] : undefined;
    const ruleSets = checked.flatMap((each) => [each.rules, root ? projectEntry(each, root)?.rules : undefined]);
    config.rules = Object.fromEntries(
      ruleKinds.map((kind) => [kind, ruleSets.flatMap((rules) => rules?.[kind] ?? [])]),
    ) as Rules;
    const denied = checked.flatMap((each) => [each, root ? projectEntry(each, root) : undefined]);
    config.deny_read = [...new Set(denied.flatMap((each) => each?.deny_read ?? []))];
    config.deny_read_exempt = checked.flatMap((each) => each.deny_read_exempt ?? []);
    this.#last = { tables, cwd: scope.cwd, config };
    return config;
  }

  layers({ cwd, config: overrides }: Scope): Layer[] {
    const flags: Layer[] = [{ source: { type: 'sessionFlags' }, name: 'Option -c', table: this.#commandLine }];
    if (overrides) flags.push({ source: { type: 'sessionFlags' }, name: 'Config override', table: expand(overrides) });
    const user: Layer[] = [
      { source: { type: 'user', file: this.path, profile: null }, name: this.path, ...readToml(this.path) },
    ];
    const profile = [...user, ...flags].findLast(({ table }) => table.profile)?.table.profile;
    if (typeof profile === 'string') user.push(this.#profile(profile));
    return [
      { source: { type: 'packagedDefaults', file: process.argv[1] as string }, name: 'Defaults', table: defaults },
      ...user,
      ...(cwd ? this.#projects(inProject(resolve(cwd)), [...user, ...flags]) : []),
      ...flags,
    ];
  }

  #profile(profile: string): Layer {
    const file = join(this.home, `${profile}.config.toml`);
    if (dirname(file) === this.home && existsSync(file))
      return { source: { type: 'user', file, profile }, name: file, ...readToml(file) };
    // Where older Codex files keep their profiles.
    const table = valueAt(readToml(this.path).table, ['profiles', profile]);
    if (!isTable(table)) throw invalidRequest(`The profile "${profile}" needs the file ${file}.`);
    return { source: { type: 'user', file: this.path, profile }, name: `${this.path}, profile ${profile}`, table };
  }

  /**
   * Only the user's own layers can grant trust, and an untrusted file is not even parsed. Trust does not reach down into
   * subfolders, where a command could have put a file.
   */
  #projects(cwd: string, own: Layer[]): Layer[] {
    return projectDirectories(cwd).flatMap((directory): Layer[] => {
      const folder = join(directory, '.reins');
      const name = join(folder, 'config.toml');
      if (folder === this.home || folder === defaultHome() || !entryAt(name)) return [];
      const source = { type: 'project', dotCodexFolder: folder } as const;
      const config = checkConfig(mergeLayers(own), 'Configuration');
      const trust = projectEntry(config, directory)?.trust_level;
      if (trust === 'trusted') return [{ source, name, ...readToml(name) }];
      const cure = `To trust it, add [projects.${JSON.stringify(directory)}] with trust_level = "trusted" to ${this.path}.`;
      return [{ source, name, table: {}, ignored: cure }];
    });
  }
}

export function mergeLayers(layers: Layer[]): Table {
  return layers.reduce((merged, { source, table }) => {
    // A project's MCP servers start in the project. Others start in the home, where the agent cannot plant a program.
    const servers = source.type === 'project' && isTable(table.mcp_servers) ? Object.keys(table.mcp_servers) : [];
    const folder = source.type === 'project' ? dirname(source.dotCodexFolder) : '';
    const places = servers.map((name) => [
      name,
      { cwd: resolveUserPath(folder, String(valueAt(table, ['mcp_servers', name, 'cwd']) ?? '.')) },
    ]);
    return merge(merge(merged, table), places.length > 0 ? { mcp_servers: Object.fromEntries(places) } : {});
  }, {} as Table);
}

function projectEntry({ projects = {} }: Config, directory: string) {
  return (
    projects[directory] ??
    Object.entries(projects).find(([path]) => realLocation(resolveUserPath('/', path)) === realLocation(directory))?.[1]
  );
}
