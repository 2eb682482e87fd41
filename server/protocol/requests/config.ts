import * as z from 'zod/mini';
import { json, jsonObject, maybeFlag, maybeText, nothing, pageOf, request, text, textOrNull } from '../define';
import { ApprovalPolicy, SandboxPolicy } from '../permissions';
import { KeySource } from './account';

export const LayerSource = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('packagedDefaults'), file: text }),
    z.object({ type: z.literal('user'), file: text, profile: textOrNull }),
    z.object({ type: z.literal('project'), dotCodexFolder: text }),
    z.object({ type: z.literal('sessionFlags') }),
  ]),
);
export type LayerSource = z.output<typeof LayerSource>;

const origin = () => ({ name: LayerSource, version: text });
const edit = () => ({
  keyPath: text.check(z.minLength(1)),
  value: json,
  mergeStrategy: z.nullish(z.enum(['replace', 'upsert'])),
});
const target = { filePath: maybeText, expectedVersion: maybeText };
const written = () => ({
  status: z.enum(['ok', 'okOverridden']),
  version: text,
  filePath: text,
  overriddenMetadata: z.nullable(
    z.object({ message: text, overridingLayer: z.object(origin()), effectiveValue: json }),
  ),
});

export const configRequests = {
  'config/read': request(
    'The configuration as it holds in `cwd`, with the layer that each value comes from.',
    () => ({ includeLayers: maybeFlag, cwd: maybeText }),
    () => ({
      config: jsonObject,
      origins: z.record(text, z.object(origin())),
      layers: z.nullable(z.array(z.object({ ...origin(), config: jsonObject, disabledReason: textOrNull }))),
    }),
  ),
  'config/value/write': request(
    'Sets one key, or removes it with null. Comments and layout stay.',
    () => ({ ...edit(), ...target }),
    written,
  ),
  'config/batchWrite': request(
    'Sets several keys: all of them, or none.',
    () => ({ edits: z.array(z.object(edit())), ...target }),
    written,
  ),
  'configRequirements/read': request('Always null: Reins has no layer that an administrator manages.', nothing, () => ({
    requirements: z.null(),
  })),
  'permissionProfile/list': request('The sandbox profiles.', nothing, () =>
    pageOf(z.object({ id: text, description: text, allowed: z.boolean() })),
  ),
  'reins/config/import': request(
    'Copies the keys of a Codex `config.toml` that are not set yet. Credentials are not touched.',
    () => ({ path: maybeText }),
    () => ({ from: text, imported: z.array(text), kept: z.array(text) }),
  ),
  'reins/setup/read': request(
    'What a new thread in `cwd` would use, and what is missing before it can.',
    () => ({ cwd: maybeText }),
    () => ({
      configPath: text,
      model: text,
      provider: z.object({ id: text, name: text, envKey: textOrNull }),
      key: KeySource,
      approvalPolicy: ApprovalPolicy,
      sandbox: SandboxPolicy,
    }),
  ),
};
