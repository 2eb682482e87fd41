import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { invalidRequest, messageOf } from '../../protocol/errors';
import { limits } from '../../protocol/limits';
import type { NewTask, TaskSummary } from '../../protocol/web';
import { Refusal } from './refusal';
import { checkRefName, locateRepository } from './repository';
import type { Runner } from './runners/runner';
import type { Slots } from './slots';
import { Task } from './task';
import { TaskFiles, type TaskRecord } from './task-files';
import { TaskState } from './task-state';

const reviewMs = 500;
const tidyMs = 20_000;

/** All of a backend's tasks. */
export class Tasks {
  readonly #tasks = new Map<string, Task>();
  readonly #timers: NodeJS.Timeout[];

  constructor(
    private readonly directory: string,
    private readonly folder: string,
    private readonly runner: Runner,
    private readonly slots: Slots,
  ) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    for (const id of readdirSync(directory)) {
      try {
        this.#keep(new TaskFiles(join(directory, id)).readRecord());
      } catch (error) {
        console.error(`${join(directory, id)} cannot be read, and is left as it is. ${messageOf(error)}`);
      }
    }
    for (const { id } of this.list().reverse()) this.get(id).recover();
    const tidy = () => {
      for (const { state } of this.#tasks.values()) {
        state.feed.ping();
        state.unload();
      }
    };
    this.#timers = [setInterval(() => slots.review(), reviewMs), setInterval(tidy, tidyMs)];
  }

  /** The last used first. */
  list(): TaskSummary[] {
    return [...this.#tasks.values()].map(({ state }) => state.summary).sort((a, b) => b.updatedMs - a.updatedMs);
  }

  get(id: string): Task {
    const task = this.#tasks.get(id);
    if (!task) throw new Refusal(404, 'There is no such task.');
    return task;
  }

  /** Nothing runs until its first message. */
  create({ id: chosen, repository, ref, setup, ...permissions }: NewTask): Task {
    const id = chosen?.toLowerCase() ?? randomUUID();
    const known = this.#tasks.get(id);
    if (known) return known;
    if (this.#tasks.size >= limits.web.tasks)
      throw new Refusal(409, `There are ${limits.web.tasks} tasks, which is the limit. Delete some.`);
    const source = repository || (ref || !this.runner.sharesFolder ? this.folder : null);
    if (setup && !source) throw invalidRequest('A set-up command needs a repository or a ref to check out.');
    const now = Date.now();
    const record: TaskRecord = {
      format: 1,
      id,
      title: '',
      repository: source && locateRepository(source, this.folder),
      ref: ref ? checkRefName(ref) : null,
      setup: setup || null,
      permissions,
      createdMs: now,
      updatedMs: now,
      isPrepared: !source,
      isAhead: false,
      commit: null,
      log: '',
      error: null,
      pending: [],
      lastTurn: null,
      branch: null,
      pushed: {},
      opened: null,
      lasting: [],
      changes: null,
      turnChanges: {},
    };
    new TaskFiles(join(this.directory, id)).saveRecord(record);
    return this.#keep(record);
  }

  /** If its files cannot be removed, the task stays, so that nothing is left behind unseen. */
  async delete(id: string): Promise<void> {
    const task = this.get(id);
    this.#tasks.delete(id);
    try {
      await task.close();
      await this.runner.remove(task.server.place);
    } catch (error) {
      this.#keep(task.state.record);
      task.state.feed.close();
      throw error;
    }
    await rm(task.state.files.directory, { recursive: true, force: true });
    task.state.feed.publish({ type: 'deleted' });
    task.state.feed.close();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#tasks.values()].map((task) => task.close()));
    for (const timer of this.#timers) clearInterval(timer);
    for (const { state } of this.#tasks.values()) state.feed.close();
  }

  #keep(record: TaskRecord): Task {
    const cwd = this.runner.cwdOf({ id: record.id, hasCheckout: record.repository !== null });
    const state = new TaskState(new TaskFiles(join(this.directory, record.id)), record, cwd);
    const task = new Task(state, this.runner, this.slots);
    this.#tasks.set(record.id, task);
    return task;
  }
}
