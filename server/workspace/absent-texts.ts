/** Longer than a server that is left alone lets a turn go on. */
const awayMs = 40_000;
/** An editor that has just started reports its unsaved texts one by one, as it restores them. */
const restoringMs = 5000;

/** The files with unsaved text in an editor that has left. Its window may only be reloading, so work on them waits. */
export class AbsentTexts {
  /** Each resolves to whether an editor has come back. */
  readonly #waits = new Map<string, PromiseWithResolvers<boolean>>();

  add(locations: string[]): void {
    for (const location of locations) this.#waits.set(location, Promise.withResolvers());
    this.#endAfter(awayMs, locations, false);
  }

  has(location: string): boolean {
    return this.#waits.has(location);
  }

  /** An editor has named all the files that it has unsaved. */
  reported(locations: string[]): void {
    for (const location of locations) this.#end(location, true);
    this.#endAfter(restoringMs, [...this.#waits.keys()], true);
  }

  giveUp(): void {
    for (const location of this.#waits.keys()) this.#end(location, false);
  }

  async untilBack(location: string): Promise<void> {
    if ((await this.#waits.get(location)?.promise) === false)
      throw new Error(`${location} has unsaved changes in an editor that has been closed.`);
  }

  #endAfter(delayMs: number, locations: string[], isBack: boolean): void {
    for (const location of locations) {
      const wait = this.#waits.get(location);
      setTimeout(() => this.#waits.get(location) === wait && this.#end(location, isBack), delayMs).unref();
    }
  }

  #end(location: string, isBack: boolean): void {
    this.#waits.get(location)?.resolve(isBack);
    this.#waits.delete(location);
  }
}
