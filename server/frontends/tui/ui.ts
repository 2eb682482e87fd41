import type { UserInput } from '../../protocol/items';
import type { Result } from '../../protocol/methods';
import type { Composer } from './controls/composer';
import type { Dialogs } from './controls/dialogs';
import type { Requests } from './controls/requests';
import type { Launch } from './launch';
import type { Session } from './session';
import type { Screen } from './terminal/screen';
import type { Transcript } from './timeline/transcript';

/** What keys and commands act on. */
export interface Ui {
  readonly launch: Launch;
  readonly session: Session;
  readonly screen: Screen;
  readonly transcript: Transcript;
  readonly composer: Composer;
  readonly dialogs: Dialogs;
  readonly requests: Requests;
  /** For the next message, besides what its words name. */
  attachments: UserInput[];
  /** While `converse` is at work, the keys may be meant for a dialog that is yet to open. */
  readonly isConversing: boolean;
  /** Runs a command, or any other chain of dialogs. */
  converse<T>(work: () => Promise<T>): Promise<T>;
  /** Runs in the background, and shows a failure. */
  attempt(work: () => unknown): void;
  /** A message that cannot be sent returns to the composer. */
  send(text: string): void;
  open(opened: Result<'thread/start'>, isNew?: boolean): void;
  /** Prints the thread again, at the present width. */
  redraw(): void;
  quit(): void;
}
