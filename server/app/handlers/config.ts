import { basename, dirname, resolve } from 'node:path';
import { type Layer, mergeLayers } from '../../config/layers';
import { isTable, leafPaths, merge, splitKey, type Table, valueAt, withValue } from '../../config/tables';
import { versionOf } from '../../config/toml-file';
import { findProvider } from '../../model/providers';
import type { ParsedParams, Result } from '../../protocol/methods';
import { initialSettings } from '../../threads/settings';
import type { App, Handlers } from '../handler';

const originOf = ({ source, table }: Layer) => ({ name: source, version: versionOf(table) });

async function write(
  { edits, filePath, expectedVersion }: ParsedParams<'config/batchWrite'>,
  app: App,
): Promise<Result<'config/batchWrite'>> {
  const { editConfig, writeError } = await import('../../config/write');
  const path = filePath ? resolve(filePath) : app.config.path;
  if (dirname(path) !== app.home || !/^(?:.+\.)?config\.toml$/.test(basename(path))) {
    throw writeError('configLayerReadonly', `Only config.toml and the profiles in ${app.home} can be written.`);
  }
  const apply = (table: Table, { keyPath, value, mergeStrategy }: (typeof edits)[number]) => {
    const before = valueAt(table, splitKey(keyPath));
    return withValue(
      table,
      splitKey(keyPath),
      mergeStrategy === 'upsert' && isTable(before) && isTable(value) ? merge(before, value) : value,
    );
  };
  const version = await editConfig(path, (table) => edits.reduce(apply, table), expectedVersion);

  const layers = app.config.layers({});
  const above = layers.slice(layers.findIndex(({ name }) => name === path) + 1 || layers.length).toReversed();
  const [overridden] = edits.flatMap(({ keyPath }) =>
    above.flatMap((layer) => {
      const effectiveValue = valueAt(layer.table, splitKey(keyPath));
      return effectiveValue === undefined
        ? []
        : { message: `${layer.name} overrides ${keyPath}.`, overridingLayer: originOf(layer), effectiveValue };
    }),
  );
  return {
    status: overridden ? 'okOverridden' : 'ok',
    version,
    filePath: path,
    overriddenMetadata: overridden ?? null,
  };
}

export const configHandlers = {
  'config/read'({ cwd, includeLayers }, { config }) {
    const { rules, approval_policy, deny_read } = config.read({ cwd });
    const layers = config.layers({ cwd });
    const origins = layers.flatMap((layer) => {
      const origin = originOf(layer);
      return leafPaths(layer.table).map((path) => [path.join('.'), origin]);
    });
    return {
      config: { ...mergeLayers(layers), approval_policy, rules, deny_read },
      origins: Object.fromEntries(origins),
      layers: includeLayers
        ? layers
            .toReversed()
            .map((layer) => ({ ...originOf(layer), config: layer.table, disabledReason: layer.ignored ?? null }))
        : null,
    };
  },

  'config/value/write': ({ filePath, expectedVersion, ...edit }, app) =>
    write({ edits: [edit], filePath, expectedVersion }, app),
  'config/batchWrite': write,
  'configRequirements/read': () => ({ requirements: null }),

  'permissionProfile/list': () => ({
    data: [
      { id: ':read-only', description: 'Reads, and writes nothing.', allowed: true },
      { id: ':workspace', description: 'Writes in the workspace, with no network.', allowed: true },
      { id: ':danger-full-access', description: 'No sandbox.', allowed: true },
    ],
    nextCursor: null,
  }),

  'reins/config/import': async ({ path }, { config }) =>
    (await import('../../config/write')).importCodexConfig(config.path, path),

  async 'reins/setup/read'({ cwd }, { config, accounts }) {
    const { model, approvalPolicy, sandbox, ...settings } = initialSettings({ cwd }, config);
    const provider = findProvider(config.read(settings), settings.modelProvider);
    return {
      configPath: config.path,
      model,
      provider: { id: provider.id, name: provider.name, envKey: provider.envKey ?? null },
      key: await accounts.keySource(provider),
      approvalPolicy,
      sandbox,
    };
  },
} satisfies Partial<Handlers>;
