import { shorten } from '../../client/display';
import { masked } from '../../masking/known-secrets';
import { invalidRequest } from '../../protocol/errors';
import { readInput } from '../../threads/input';
import type { Handlers } from '../handler';

const userCommandLimitMs = 60 * 60_000;

export const turnHandlers = {
  async 'turn/start'({ threadId, input, clientUserMessageId, outputSchema, ...rest }, { threads }, client) {
    const { 'reins/once': once, ...overrides } = rest;
    const thread = threads.load(threadId);
    const cwd = overrides.cwd ?? thread.settings.cwd;
    const message = readInput({ input, clientUserMessageId }, cwd, thread.guard(cwd));
    return {
      turn: await thread.submit({ input: message, overrides, once, outputSchema: outputSchema ?? undefined }, client),
    };
  },

  'thread/settings/update'({ threadId, ...overrides }, { threads }) {
    threads.load(threadId).configure(overrides);
    return {};
  },

  'collaborationMode/list': () => ({
    data: [
      { name: 'Plan', mode: 'plan', model: null },
      { name: 'Default', mode: 'default', model: null },
    ],
  }),

  async 'turn/steer'({ threadId, expectedTurnId, ...message }, { threads }, client) {
    const thread = threads.load(threadId);
    const { id } = await thread.submit(
      { input: readInput(message, thread.settings.cwd, thread.guard()), expectedTurnId },
      client,
    );
    return { turnId: id };
  },

  'turn/interrupt'({ threadId, turnId }, { threads }) {
    threads.load(threadId).interrupt(turnId);
    return {};
  },

  'review/start': ({ threadId, target }, { threads }, client) => ({
    turn: threads.load(threadId).begin((agent, turn) => agent.runReview(turn, target), 'Review', client),
    reviewThreadId: threadId,
  }),

  'thread/compact/start'({ threadId }, { threads }, client) {
    const thread = threads.load(threadId);
    if (!thread.stored.store.turns.last(threadId))
      throw invalidRequest('The thread is empty, so there is nothing to compact.');
    thread.begin((agent, turn) => agent.runCompaction(turn), '', client);
    return {};
  },

  'thread/shellCommand'({ threadId, command, timeoutMs }, { threads }, client) {
    const thread = threads.load(threadId);
    // So that the preview is masked too.
    thread.guard();
    thread.begin(
      (agent, turn) => agent.runUserCommand(turn, command, timeoutMs ?? userCommandLimitMs),
      shorten(masked(command), 200),
      client,
    );
    return {};
  },

  'reins/thread/planning/set'({ threadId, isPlanning }, { threads }) {
    threads.load(threadId).configure({ collaborationMode: { mode: isPlanning ? 'plan' : 'default' } });
    return {};
  },

  'reins/thread/timeline': (params, { threads }) => threads.pages(params.threadId).recent(params),

  'reins/command/stop': async ({ threadId, processId }, { threads }) => ({
    stopped: await threads.load(threadId).sessions.stop(processId ? Number(processId) : undefined),
  }),

  'reins/fileChange/read'({ threadId, itemId, rejected }, { threads }) {
    const files = threads.load(threadId).audience.proposedFiles(itemId, rejected ?? []);
    if (!files) throw invalidRequest('That change no longer waits for approval.');
    return { files };
  },
} satisfies Partial<Handlers>;
