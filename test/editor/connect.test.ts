import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { answer, chatStream, refuse, say, serveModel } from '../support/world';
import { inspectScreen } from './inspect-screen';

test("a first answer from a local server, an address and the editor's own model, with no file edited", async () => {
  const ollama = await serveModel(({ body }) =>
    body ? say(`I am ${body.model}.`) : answer(200, { data: [{ id: 'small' }, { id: 'large' }] }),
  );
  onTestFinished(ollama.close);
  const editor = await openEditor({
    prepare(world) {
      world.configure(`[model_providers.ollama]\nbase_url = "${ollama.url}"`);
      const extension = join(world.root, 'editor/extensions/tests.scripted-models-1.0.0');
      cpSync(join(import.meta.dirname, 'model-extension'), extension, { recursive: true });
    },
  });
  const { page, view, timeline, model } = editor;
  const button = (name: string) => view.getByRole('button', { name, exact: true });
  const ask = async (message: string, reply: string) => {
    await editor.send(message);
    await expectText(timeline, reply);
  };

  await button('Use the editor').waitFor();
  await inspectScreen(editor, 'connect');
  await view.getByLabel('Model from Ollama').selectOption('large');
  await button('Use Ollama').click();
  await view.getByText('What shall we work on?').waitFor();
  await ask('Who are you?', 'I am large.');

  await editor.quickOpen('>Welcome: Open Walkthrough');
  await page.locator('.quick-input-list .monaco-list-row', { hasText: 'Get Started with Reins' }).click();
  const connect = page
    .locator('.gettingStartedContainer')
    .getByRole('button', { name: 'Connect a Model', exact: true });
  await connect.waitFor();
  await expect
    .poll(async () => {
      const headings = page.frames().map((frame) =>
        frame
          .getByText('Four ways to a model')
          .count()
          .catch(() => 0),
      );
      return Math.max(...(await Promise.all(headings)));
    })
    .toBe(1);
  await editor.screenshot('walkthrough');
  await connect.click();
  await editor.quickOpen('>View: Close All Editors');
  await expect.poll(() => page.locator('iframe.webview.ready').count()).toBe(1);

  await view.getByLabel('Provider').selectOption('Another address…');
  await view.getByRole('textbox', { name: 'Address' }).fill(`${model.url}/`);
  model.catalog = refuse(401, { message: 'A key is needed.' });
  await button('List Models').click();
  await expectText(view.getByRole('alert'), 'A key is needed.');
  await editor.screenshot('connect address');
  model.catalog = answer(200, { data: [{ id: 'hosted' }] });
  await view.getByLabel('API key').fill('dummy-key');
  await view.getByLabel('API key').press('Enter');
  const { host } = new URL(model.url);
  await view.getByRole('combobox', { name: `Model from ${host}` }).waitFor();
  await button(`Use ${host}`).click();
  await view.getByText('What shall we work on?').waitFor();
  model.reply(chatStream([{ content: 'Hosted here.' }]));
  await ask('And you?', 'Hosted here.');
  expect(model.requests).toMatchObject([
    { url: '/v1/chat/completions', headers: { authorization: 'Bearer dummy-key' }, body: { model: 'hosted' } },
  ]);

  await editor.quickOpen('>Reins: Connect a Model');
  await button('Use the editor').click();
  await view.getByText('What shall we work on?').waitFor();
  await ask('echo $((6 * 7))00', 'first gave:');
  await expectText(timeline, '4200');
  await editor.untilIdle();
  await ask('Hang', 'Hanging');
  // The answer breaks off with the window, and is asked for again.
  await editor.reload();
  await expect.poll(() => timeline.innerText()).toMatch(/Hanging\s+Working/);
  await button('Stop').click();
  await expectText(timeline, 'Stopped.');
  await editor.untilIdle();
  await ask('Refuse', 'The editor has not allowed Reins to use scripted/parrot');
  await editor.screenshot('editor model');
});
