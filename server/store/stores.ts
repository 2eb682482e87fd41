import { join } from 'node:path';
import type { ReportDamage } from './damaged';
import { inMemory } from './database';
import { Store } from './store';

/** Each is opened at first use, so that the handshake is quick and a failure reaches the client as an answer. */
export class Stores {
  #durable?: Store;
  #ephemeral?: Store;

  constructor(
    private readonly home: string,
    private readonly report: ReportDamage,
  ) {}

  get durable(): Store {
    this.#durable ??= new Store(join(this.home, 'threads.sqlite'), this.report);
    return this.#durable;
  }

  close(): void {
    this.#durable?.close();
  }

  get ephemeral(): Store {
    this.#ephemeral ??= new Store(inMemory, this.report);
    return this.#ephemeral;
  }
}
