import { execFileSync } from 'node:child_process';
import { expect, onTestFinished } from 'vitest';
import { startBackend } from '../../scripts/lib/web-client.mjs';
import { reduceTimeline } from '../../server/client/timeline';
import type { World } from './world';

export type Web = Awaited<ReturnType<typeof startWeb>>;

export const gitIn = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@localhost', ...args], {
    cwd,
    encoding: 'utf8',
  }).trim();

/** Makes the project a repository, with all its files in one commit on `main`. */
export function commitProject({ cwd }: World): void {
  gitIn(cwd, 'init', '-q', '-b', 'main');
  gitIn(cwd, 'add', '-A');
  gitIn(cwd, 'commit', '-qm', 'Start', '--allow-empty');
}

/** `reins web`, started in the project. */
export async function startWeb(world: World, ...args: string[]) {
  const backend = await startBackend(args, { cwd: world.cwd, env: world.env, through: world.through });
  onTestFinished(() => backend.stop());

  /** What a page would know of a task from its events. */
  async function view(id: string) {
    const seen = { id, task: undefined, turns: [], prompts: [], events: [], ids: [], stream: undefined };
    const receive = (event, eventId: string) => {
      seen.events.push(event);
      seen.ids.push(eventId);
      if (event.type === 'snapshot') Object.assign(seen, { task: event.task, turns: event.turns });
      if (event.type === 'task') seen.task = { ...seen.task, ...event.changes };
      if (event.type === 'notification') seen.turns = reduceTimeline(seen.turns, event.notification);
      seen.prompts = event.prompts ?? seen.prompts;
    };
    seen.stream = await backend.watch(id, receive);
    await expect.poll(() => seen.task, { interval: 5 }).toBeDefined();
    return Object.assign(seen, {
      async reconnect(to = backend) {
        seen.stream.destroy();
        seen.stream = await to.watch(id, receive, seen.ids.at(-1));
      },
      until: (status: string) => expect.poll(() => seen.task, { interval: 10 }).toMatchObject({ status }),
      /** Waits for the end of the turn with this number, counted from 1. */
      async turn(number = 1) {
        await expect
          .poll(() => seen.task.error ?? seen.turns[number - 1]?.status ?? 'none')
          .toMatch(/^(?!none|inProgress)/);
        expect(seen.task.error).toBeNull();
        return seen.turns[number - 1];
      },
    });
  }

  /** Creates a task, and sends its first message. */
  async function begin(text: string, task: object = {}) {
    const seen = await view((await backend.call('POST', '/tasks', task)).id);
    await backend.send(seen.id, text);
    return seen;
  }
  return { ...backend, view, begin };
}
