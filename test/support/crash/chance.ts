import { createHash } from 'node:crypto';

/** Choices that follow from a seed. Each actor has its own, so that the others' pace does not change them. */
export class Chance {
  #drawn = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return (
      createHash('sha256')
        .update(`${this.seed} ${this.#drawn++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(choices: T[]): T {
    return choices[this.below(choices.length)];
  }
}
