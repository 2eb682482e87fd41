import { invalidRequest } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { Input } from './input';
import type { RunningTurn } from './running-turn';

const keyOf = ({ clientId, preview }: Input) => clientId && `${clientId} ${preview}`;

/** Decides whether a thread takes a message: not twice, and not too many at once. */
export class Intake {
  #last: { key: string | null; turnId: string } | undefined;
  #unread = 0;

  /** A message that was thought lost in a cut may yet arrive by the old connection, beside its copy. */
  turnThatHas(input: Input): string | undefined {
    return input.clientId && keyOf(input) === this.#last?.key ? this.#last.turnId : undefined;
  }

  requireRoom(steered: RunningTurn | undefined): void {
    if (!steered?.inputWaits) this.#unread = 0;
    if (this.#unread >= limits.waitingInputs)
      throw invalidRequest(
        `${limits.waitingInputs} messages wait for the model, which is the limit. Wait, or stop the turn.`,
      );
  }

  note(input: Input, turn: RunningTurn): void {
    this.#last = { key: keyOf(input), turnId: turn.recorder.stored.id };
    this.#unread++;
    turn.inputWaits = true;
  }
}
