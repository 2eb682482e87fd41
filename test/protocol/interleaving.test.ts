import '../support/seed';
import { rmSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ledgerOf } from '../support/ledger';
import { setUp } from '../support/server';
import { exec, patch, say } from '../support/world';

const edit = fc.record({
  file: fc.constantFrom('a', 'a', 'a', 'b'),
  how: fc.constantFrom('insert', 'insert', 'filler', 'extend', 'replace', 'remove', 'removeFile'),
  at: fc.nat(40),
});
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      by: fc.constantFrom('patch', 'command'),
      edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({ by: fc.constant('user'), edits: fc.array(edit, { minLength: 1, maxLength: 2 }) }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      by: fc.constantFrom('hunk', 'file', 'turn', 'all', 'rewind', 'keep', 'forced'),
      pick: fc.nat(9),
    }),
  },
  { weight: 1, arbitrary: fc.constant({ by: 'redo' }) },
);

const names = ['a', 'b'];
const wordsOf = (texts: (string | null)[], owner: string) =>
  texts.join(' ').match(new RegExp(`${owner}\\d+`, 'g')) ?? [];

test('whatever the order of edits, undo and redo, no byte of the user is lost', { timeout: 3_600_000 }, async () => {
  const { server, world, model } = await setUp();
  const read = () => names.map((name) => (world.exists(name) ? world.read(name) : null));
  const put = (name: string, text: string | null) =>
    text === null ? rmSync(world.path(name), { force: true }) : world.write(name, text);

  const run = async (steps) => {
    let serial = 0;
    // Lines that repeat make a diff ambiguous, as in real code.
    for (const name of names)
      put(name, Array.from({ length: 9 }, (_, line) => (line % 3 === 2 ? '}\n' : `user${++serial}\n`)).join(''));
    const atFirst = read();
    const threadId = await server.startThread();
    const ledger = ledgerOf(server, threadId);
    const turns: string[] = [];
    const theirs = new Set(wordsOf(atFirst, 'user'));
    const onceRemovedByAgent = new Set<string>();
    let [userHasEdited, redoable] = [false, 0];

    const edited = ({ file, how, at }, owner: string) => {
      if (how === 'removeFile' && at % 4 === 0) return null;
      const lines =
        read()
          [names.indexOf(file)]?.split(/(?<=\n)/)
          .filter(Boolean) ?? [];
      const [index, word] = [at % (lines.length + 1), `${owner}${++serial}`];
      const added = { filler: ['}\n'], extend: [`${lines[index]?.trimEnd() ?? ''} ${word}\n`], remove: [] }[how] ?? [
        `${word}\n`,
      ];
      return lines.toSpliced(index, ['extend', 'replace', 'remove'].includes(how) ? 1 : 0, ...added).join('');
    };
    /** Made when the model is asked, so that it builds on the step before. */
    const agentStep = (by: string, each) => (stream) => {
      const [before, text] = [read(), edited(each, 'agent')];
      for (const word of wordsOf([before[names.indexOf(each.file)]], 'user'))
        if (!wordsOf([text], 'user').includes(word)) onceRemovedByAgent.add(word);
      if (by === 'command')
        return exec(text === null ? `rm -f ${each.file}` : `printf %s '${text}' > ${each.file}`)(stream);
      const removal = world.exists(each.file) ? [`*** Delete File: ${each.file}`] : [];
      const addition =
        text === null
          ? []
          : [
              `*** Add File: ${each.file}`,
              ...text
                .split('\n')
                .slice(0, -1)
                .map((line) => `+${line}`),
            ];
      return patch(...removal, ...addition)(stream);
    };

    for (const { by, edits, pick } of steps) {
      const before = read();
      const lost = () => wordsOf(before, 'user').filter((word) => !wordsOf(read(), 'user').includes(word));
      if (by === 'user') {
        userHasEdited = true;
        for (const each of edits) put(each.file, edited(each, 'user'));
        for (const word of lost()) theirs.delete(word);
        for (const word of wordsOf(read(), 'user')) theirs.add(word);
      } else if (edits) {
        model.reply(...edits.map((each) => agentStep(by, each)), say('Done'));
        turns.push((await server.turn(threadId)).id);
      } else if (by === 'redo') {
        if (redoable === 0) continue;
        await ledger.redo().then(
          () => redoable--,
          (error) => expect([error.message, read()]).toEqual([expect.stringContaining('Nothing was redone'), before]),
        );
        expect(lost().filter((word) => !onceRemovedByAgent.has(word))).toEqual([]);
      } else if (turns.length > 0) {
        const hunks = await ledger.hunks('a');
        const hunk = hunks.length > 0 ? { path: 'a', hunkId: hunks[pick % hunks.length].id } : { path: 'a' };
        const turn = pick % turns.length;
        const act = {
          keep: () => ledger.keep(hunk),
          hunk: () => ledger.undo(hunk),
          file: () => ledger.undo({ path: names[pick % 2] }),
          turn: () => ledger.undo({ turnId: turns[turn] }),
          all: () => ledger.undo(),
          rewind: () => ledger.rewind(turn, 'code'),
          forced: () => ledger.rewind(turn, 'code', { force: true }),
        }[by];
        await act();
        const after = read();
        if (after.every((text, index) => text === before[index])) continue;
        if (by !== 'forced') expect(lost()).toEqual([]);
        await ledger.redo();
        expect(read()).toEqual(before);
        if (by === 'forced') continue;
        await act();
        expect(read()).toEqual(after);
        redoable++;
      }
    }

    if (turns.length === 0) return;
    const { conflictCount } = await ledger.rewind(0, 'code');
    if (!userHasEdited) expect([conflictCount, read()]).toEqual([0, atFirst]);
    if (conflictCount === 0) expect([...theirs].filter((word) => !wordsOf(read(), 'user').includes(word))).toEqual([]);
    await server.request('thread/delete', { threadId });
    server.checkAndForget();
  };
  const numRuns = Number(process.env.RUNS ?? 40);
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 20, size: 'max' }), run), { numRuns });
});
