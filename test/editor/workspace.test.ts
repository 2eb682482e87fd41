import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { Server } from '../support/server';
import { call, exec, patch, say, wait } from '../support/world';

test('reads fold, output has colour, questions and forms are answered in place, and code is inserted', async () => {
  const script = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const config = `[mcp_servers.all]\ncommand = "${process.execPath}"\nargs = ["${script}"]\ndefault_tools_approval_mode = "approve"`;
  const editor = await openEditor({
    config,
    files: { 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': '', '.env': 'KEY=dummy' },
  });
  const { view, timeline, model } = editor;
  await editor.resizeSidebar(280);
  const chips = view.locator('.composer').getByRole('listitem');
  await editor.quickOpen('a.txt');
  await expect.poll(() => chips.allInnerTexts()).toEqual(['a.txt']);
  await editor.quickOpen('.env');
  await expect.poll(() => chips.count()).toBe(0);
  await editor.quickOpen('c.txt');
  const options = [{ label: 'Tabs', description: 'As the project has them' }, { label: 'Spaces' }];
  model.reply(
    [
      call('update_plan', {
        plan: [
          { step: 'Look', status: 'completed' },
          { step: 'Ask', status: 'in_progress' },
        ],
      }),
      call('read_file', { path: 'a.txt' }),
      exec('cat b.txt'),
      call('search', { pattern: 'a' }),
    ],
    exec("printf '\\033[1;31mFAIL\\033[0m one \\033]0;title\\007\\033[32mPASS\\033[0m two'"),
    call('request_user_input', { questions: [{ id: 'indent', question: 'How shall I indent?', options }] }),
    call('mcp__all__trigger-elicitation-request', {}),
    say("Use this in `./b.txt:2`:\n\n```js\nconst price = '$1 $a';\n```"),
  );
  await editor.send('Go');
  const question = view.getByRole('form', { name: 'Question' });
  await question.getByRole('radio', { name: 'Tabs' }).check();
  await expectText(timeline, 'Read a.txt, b.txt, searched once');
  const colourOf = (text: string) =>
    timeline
      .locator('.output')
      .getByText(text)
      .evaluate((element) => getComputedStyle(element).color);
  expect(new Set([await colourOf('FAIL'), await colourOf('one'), await colourOf('PASS')]).size).toBe(3);
  expect(await timeline.locator('.output').innerText()).toBe('FAIL one PASS two');
  await editor.screenshot('question');
  expect(await editor.accessibilityProblems()).toEqual([]);
  await question.getByRole('button', { name: 'Answer' }).click();

  const form = view.getByRole('form', { name: 'Form from all' });
  await form.getByRole('textbox').first().fill('A name');
  await editor.pickTheme('Dark Modern');
  await editor.screenshot('form dark');
  expect(await editor.accessibilityProblems()).toEqual([]);
  await form.getByRole('button', { name: 'Submit' }).click();
  await expectText(timeline, 'Use this');
  expect(model.outputs().slice(-2)).toEqual([expect.stringContaining('"Tabs"'), expect.stringContaining('A name')]);
  await editor.untilIdle();
  await view.getByRole('list', { name: 'Checklist' }).waitFor();
  await view.getByRole('button', { name: 'Insert at the cursor' }).click();
  await expect.poll(() => editor.shownText()).toBe("const price = '$1 $a';");
  await view.getByRole('button', { name: './b.txt:2' }).click();
  await expect.poll(() => editor.shownText()).toBe('b\n');
  await expectText(editor.page.locator('#status\\.editor\\.selection'), 'Ln 2,');
});

test('a thread opens as a tab and runs beside another, the menus feed the chat, and both roots are covered', async () => {
  const files = {
    'a.json': '{ "a": 1,, }\n',
    '../second/b.txt': 'needle\n',
    '../second/AGENTS.md': 'Mind the second root.',
  };
  const editor = await openEditor({ files, roots: ['../second'] });
  const { page, view, timeline, composer, toast, model, world } = editor;
  await composer.pressSequentially('@b.t');
  await view.getByRole('option', { name: 'b.txt second' }).waitFor();
  await editor.ask(
    'Both roots',
    call('search', { pattern: 'needle' }),
    exec('echo more >> ../second/b.txt'),
    patch('*** Add File: ../second/c', '+c'),
  );
  expect([model.outputs()[0], model.texts().join()]).toEqual([
    expect.stringContaining('second/b.txt:1'),
    expect.stringContaining('Mind the second root'),
  ]);
  expect(world.read('../second/b.txt')).toBe('needle\nmore\n');
  await view.getByRole('button', { name: 'Undo all' }).click();
  await expect.poll(() => [world.read('../second/b.txt'), world.exists('../second/c')]).toEqual(['needle\n', false]);

  const slow = Promise.withResolvers();
  model.reply([wait(slow.promise), say('At last.')]);
  await editor.send('Take your time');
  await view.getByRole('button', { name: 'Stop', exact: true }).waitFor();
  await editor.viewAction('New Thread');
  await editor.quickOpen('a.json');
  await page.locator('.squiggly-error').first().waitFor();
  model.reply(say('Fixed.'));
  await page.locator('.view-line').first().click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Reins' }).hover();
  await page.getByRole('menuitem', { name: 'Fix', exact: true }).click({ delay: 200 });
  await expectText(timeline, 'Fixed.');
  expect(model.texts().join()).toMatch(/a\.json:1:\d+: error/);

  await page.locator('.activitybar').getByRole('tab', { name: 'Explorer' }).click();
  await page.getByRole('treeitem', { name: 'b.txt' }).click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Reins' }).hover();
  await page.getByRole('menuitem', { name: 'Add to Chat' }).click({ delay: 200 });
  await view.getByRole('button', { name: 'Remove second/b.txt' }).waitFor();
  expect(await toast.count()).toBe(0);
  slow.resolve(0);
  await expectText(toast, '“Both roots” has finished');
  await toast.getByRole('button', { name: 'Open' }).click();
  await expectText(timeline, 'At last.');

  await editor.quickOpen('>Reins: Open Thread as Editor Tab');
  await page.getByRole('tab', { name: 'Both roots' }).waitFor();
  await editor.icon.click();
  await editor.reload();
  await expectText(timeline, 'At last.');
  await editor.ask('From the tab');
  await editor.screenshot('tab');
});

test('a long thread opens at its end, and scrolls back to its start', async () => {
  const turns = 150;
  async function prepare(world) {
    const server = await Server.start(world);
    const threadId = await server.startThread();
    for (let turn = 1; turn <= turns; turn++) {
      world.model.reply(say(`Answer ${turn}.`));
      await server.turn(threadId, `Message ${turn}.`);
    }
    await server.stop();
  }
  const editor = await openEditor({ prepare });
  const { page, view, timeline } = editor;
  await editor.viewAction('Show Threads');
  await view.getByRole('list', { name: 'Threads' }).getByText('Message 1.').click();
  await expectText(timeline, `Answer ${turns}.`);
  const seen = new Set<number>();
  await timeline.hover();
  await expect
    .poll(
      async () => {
        const numbers = [...(await timeline.innerText()).matchAll(/Message (\d+)/g)].map(([, number]) =>
          Number(number),
        );
        expect(new Set(numbers).size).toBe(numbers.length);
        for (const number of numbers) seen.add(number);
        await page.mouse.wheel(0, -700);
        return seen.has(1);
      },
      { interval: 100, timeout: 60_000 },
    )
    .toBe(true);
  expect(seen.size).toBe(turns);
});
