import { contextUse } from '../../../client/context-use';
import { type Mode, modes } from '../../../client/modes';
import { planMode } from '../../../client/planning';
import { modeLabel, modelLabel } from '../status';
import { accent } from '../terminal/style';
import { paragraph, safeText } from '../terminal/text';
import type { Ui } from '../ui';

export function printTable({ transcript, screen }: Ui, entries: [string, string][]): void {
  const column = Math.max(...entries.map(([name]) => name.length)) + 2;
  const rows = entries.flatMap(([name, text]) =>
    paragraph(`  ${accent(name.padEnd(column))}`, safeText(text), screen.width),
  );
  transcript.print(['', ...rows]);
}

/** As in the sidebar, the choice is saved, so that new threads have it too. A name that is typed need not be listed. */
export async function pickModel({ session, dialogs, transcript }: Ui, name: string): Promise<void> {
  const { request, settings } = session;
  const { modelProvider, cwd } = settings;
  const { data } = await request('model/list', { modelProvider });
  const inUse = data.find(({ id }) => id === settings.model) ?? { id: settings.model, displayName: settings.model };
  const find = async (query: string) =>
    [inUse, ...data.filter((other) => other !== inUse)]
      .filter(({ id, displayName }) => `${id} ${displayName}`.toLowerCase().includes(query.toLowerCase()))
      .map(({ id, displayName }) => ({
        label: displayName,
        description: id === settings.model ? 'in use' : '',
        value: id,
      }));
  const model = name || (await dialogs.search('Model', find));
  const { supportedReasoningEfforts = [], defaultReasoningEffort } = data.find(({ id }) => id === model) ?? {};
  const efforts = supportedReasoningEfforts.map(({ reasoningEffort: value, description }) => ({
    label: value,
    description,
    value,
  }));
  const effort =
    efforts.length > 0
      ? await dialogs.pick('Effort', efforts, settings.reasoningEffort ?? defaultReasoningEffort)
      : undefined;
  await session.setModel(model, effort);
  transcript.note(`The model is ${modelLabel(session)}.`);
  if ((await request('reins/setup/read', { cwd })).provider.id !== modelProvider) return;
  const edits = [
    { keyPath: 'model', value: model },
    ...(effort ? [{ keyPath: 'model_reasoning_effort', value: effort }] : []),
  ];
  const { overriddenMetadata } = await request('config/batchWrite', { edits });
  if (overriddenMetadata) transcript.note(overriddenMetadata.message, 'warning');
}

export async function pickMode({ session, dialogs, transcript }: Ui): Promise<void> {
  const choices = Object.entries({ plan: planMode, ...modes }).map(([value, { label, description }]) => ({
    label,
    description,
    value: value as Mode | 'plan',
  }));
  const mode = await dialogs.pick('Mode', choices, session.isPlanning ? 'plan' : session.mode);
  if (mode !== 'plan') await session.setMode(mode);
  await session.setPlanning(mode === 'plan');
  transcript.note(`The mode is ${modeLabel(session)}.`);
}

export function showStatus(ui: Ui): void {
  const { session, launch } = ui;
  const { thread, settings, isPlanning, mode } = session;
  printTable(ui, [
    ['Model', `${modelLabel(session)}, from ${settings.modelProvider}`],
    ['Mode', `${modeLabel(session)}. ${(isPlanning ? planMode : modes[mode]).description}`],
    ['Directory', settings.cwd],
    ['Thread', thread.id],
    ['Server', launch.address ?? 'Its own, which ends with it'],
    ['Tokens', thread.usage ? contextUse(thread.usage).description : 'None used yet'],
  ]);
}
