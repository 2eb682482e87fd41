import { setImmediate as nextEvent } from 'node:timers/promises';

const sliceMs = 12;

/** Lets long synchronous work share the event loop: `if (pace.isDue) await pace.pause()`. */
export class Pace {
  #until = performance.now() + sliceMs;

  get isDue(): boolean {
    return performance.now() > this.#until;
  }

  async pause(): Promise<void> {
    await nextEvent();
    this.#until = performance.now() + sliceMs;
  }
}
