import { RequestError, type SessionConfigOption } from '@agentclientprotocol/sdk/unstable';
import type { FollowedThread } from '../../client/followed-thread';
import { type Mode, modeOf, modes } from '../../client/modes';
import type { Params, Result } from '../../protocol/methods';
import type { Updates } from './updates';

const availableModes = [
  ...Object.entries(modes).map(([id, { label, description }]) => ({ id, name: label, description })),
  { id: 'plan', name: 'Plan', description: 'Reads, and proposes a plan. Choose another mode to carry it out.' },
];

interface Choice {
  value: string;
  name: string;
  description?: string;
}

/** A session's mode, model and effort. The mode is offered both ways, since older editors have no config options. */
export class Settings {
  /** Sent with each message, so that the mode which the editor shows is the one that holds. */
  isPlanning: boolean;
  #current: Result<'thread/start'>;
  readonly #models: Result<'model/list'>['data'] = [];

  constructor(
    private readonly thread: FollowedThread,
    private readonly updates: Updates,
  ) {
    this.#current = thread.opened;
    const lastMessage = thread.turns.flatMap(({ items }) => items).findLast((item) => item.type === 'userMessage');
    this.isPlanning = lastMessage?.['reins/planning'] ?? false;
  }

  get state() {
    const configOptions = this.#selectors().map((each): SessionConfigOption => ({ type: 'select', ...each }));
    return { modes: { currentModeId: this.#mode, availableModes }, configOptions };
  }

  get #mode(): string {
    return this.isPlanning ? 'plan' : modeOf(this.#current);
  }

  async listModels(cursor?: string): Promise<void> {
    const { modelProvider } = this.#current;
    const { data, nextCursor } = await this.thread.connection.request('model/list', { modelProvider, cursor });
    this.#models.push(...data);
    if (nextCursor) await this.listModels(nextCursor);
  }

  /** Another window may have changed them. */
  refresh(): Promise<void> {
    return this.#announcing(() => this.#resume({}));
  }

  choose(id: string, value: string): Promise<void> {
    const options = this.#selectors().find((selector) => selector.id === id)?.options;
    if (!options?.some((option) => option.value === value))
      throw RequestError.invalidParams(undefined, `There is no ${id} "${value}".`);
    return this.#announcing(() => {
      if (id === 'mode') return this.#setMode(value as Mode | 'plan');
      return this.#resume(id === 'model' ? { model: value } : { config: { model_reasoning_effort: value } });
    });
  }

  /** It holds from the next action on, also in the middle of a turn. */
  async #setMode(mode: Mode | 'plan'): Promise<void> {
    const { connection, id: threadId } = this.thread;
    if (mode !== 'plan') {
      const { approvalPolicy, sandbox } = modes[mode];
      const set = await connection.request('reins/thread/permissions/set', { threadId, approvalPolicy, sandbox });
      this.#current = { ...this.#current, ...set };
    }
    await connection.request('reins/thread/planning/set', { threadId, isPlanning: mode === 'plan' });
    this.isPlanning = mode === 'plan';
  }

  async #resume(overrides: Omit<Params<'thread/resume'>, 'threadId'>): Promise<void> {
    const { connection, id: threadId } = this.thread;
    this.#current = await connection.request('thread/resume', { threadId, excludeTurns: true, ...overrides });
  }

  async #announcing(change: () => Promise<void>): Promise<void> {
    const values = () => [this.#mode, this.#current.model, this.#current.reasoningEffort];
    const before = values();
    await change();
    if (this.#mode !== before[0])
      this.updates.send({ sessionUpdate: 'current_mode_update', currentModeId: this.#mode });
    if (values().some((value, index) => value !== before[index]))
      this.updates.send({ sessionUpdate: 'config_option_update', configOptions: this.state.configOptions });
  }

  #selectors() {
    const { model, reasoningEffort } = this.#current;
    const listed = this.#models.find(({ id }) => id === model);
    const modeChoices = availableModes.map(({ id, ...words }) => ({ value: id, ...words }));
    const models = this.#models.map(({ id, displayName }) => ({ value: id, name: displayName }));
    const efforts = (listed?.supportedReasoningEfforts ?? []).map(({ reasoningEffort: value, description }) => ({
      value,
      name: value,
      description,
    }));
    return [
      selector('mode', 'Mode', 'mode', this.#mode, modeChoices),
      selector('model', 'Model', 'model', model, models),
      ...(listed && efforts.length > 0
        ? [selector('effort', 'Effort', 'thought_level', reasoningEffort ?? listed.defaultReasoningEffort, efforts)]
        : []),
    ];
  }
}

function selector(id: string, name: string, category: string, currentValue: string, choices: Choice[]) {
  const isListed = choices.some(({ value }) => value === currentValue);
  const options = isListed ? choices : [{ value: currentValue, name: currentValue }, ...choices];
  return { id, name, category, currentValue, options };
}
