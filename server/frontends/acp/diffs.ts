// ACP shows a change as the whole text before and after it.
import type { SessionUpdate, ToolCallContent } from '@agentclientprotocol/sdk/unstable';
import { counted } from '../../client/change-words';
import type { FollowedThread } from '../../client/followed-thread';
import type { FileChange, ItemOf, ProposedFile } from '../../protocol/items';
import { hunksOf, outputOf } from './tool-calls';

/** The text in one tool call. An editor diffs it as it arrives. */
const mostChars = 2 * 1024 * 1024;
const mostCommandFiles = 50;

const sizeOf = ({ before, after }: ProposedFile) => (before?.length ?? 0) + (after?.length ?? 0);

const diffOf = ({ path, before, after }: ProposedFile): ToolCallContent => ({
  type: 'diff',
  path,
  oldText: before,
  newText: after ?? '',
});

/** The hunks stand in where the files are too large, or no longer known. */
export function diffsOf(files: ProposedFile[], changes: FileChange[]): ToolCallContent[] {
  const size = files.reduce((sum, file) => sum + sizeOf(file), 0);
  return files.length > 0 && size <= mostChars ? files.map(diffOf) : changes.map(hunksOf);
}

export class TurnDiffs {
  /** Each file as the patches left it. Null once a command has changed it in between. */
  readonly #patched = new Map<string, ProposedFile | null>();

  constructor(
    private readonly thread: FollowedThread,
    readonly turnId: string,
  ) {}

  get #turn() {
    return { threadId: this.thread.id, turnId: this.turnId };
  }

  async ofPatch({ id: itemId, changes }: ItemOf<'fileChange'>): Promise<ToolCallContent[]> {
    const { files } = await this.thread.connection
      .request('reins/changes/readPatch', { ...this.#turn, itemId })
      .catch(() => ({ files: [] }));
    for (const file of files) {
      const earlier = this.#patched.get(file.path);
      if (earlier === undefined) this.#patched.set(file.path, file);
      else this.#patched.set(file.path, earlier?.after === file.before ? { ...earlier, after: file.after } : null);
    }
    return diffsOf(files, changes);
  }

  /** The turn's net change to each file that its patches do not account for, such as one that `sed -i` has edited. */
  async ofCommands(): Promise<SessionUpdate | undefined> {
    const { request } = this.thread.connection;
    const { files, fileCount } = await request('reins/changes/list', this.#turn);
    const shown: ProposedFile[] = [];
    const unshown: string[] = [];
    let room = mostChars;
    for (const { path, detail } of files) {
      const patched = this.#patched.get(path);
      const hasRoom = () => shown.length < mostCommandFiles && room > 0;
      if (!patched && (detail || !hasRoom())) {
        unshown.push(detail ? `${path} (${detail})` : path);
        continue;
      }
      const { before, after, file } = await request('reins/changes/read', { ...this.#turn, path, texts: true });
      const wasMoved = patched?.before === null && file?.movedFrom;
      if (patched && patched.after === after && (patched.before === before || wasMoved)) continue;
      room -= sizeOf({ path, before, after });
      if (hasRoom() && before !== after) shown.push({ path, before, after });
      else unshown.push(path);
    }
    const unlisted = fileCount - files.length;
    const count = shown.length + unshown.length + unlisted;
    if (count === 0) return undefined;
    const names = [...unshown, ...(unlisted > 0 ? [`and ${unlisted} more`] : [])].join('\n');
    return {
      sessionUpdate: 'tool_call',
      toolCallId: `changes-${this.turnId}`,
      title: `Commands changed ${counted(count, 'file')}`,
      kind: 'edit',
      status: 'completed',
      locations: shown.map(({ path }) => ({ path })),
      content: [...shown.map(diffOf), ...outputOf(names && `Not shown as text:\n${names}`)],
    };
  }
}
