import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { startCodeServer } from '../../scripts/lib/code-server.mjs';
import { vsixPath } from '../../scripts/lib/vsix.mjs';
import { axeProblems, expectText, launchBrowser, screenshotOf } from './browser';
import { makeWorld, say, type World, type WorldOptions } from './world';

export { expectText };

export interface EditorOptions extends WorldOptions {
  settings?: object;
  /** Those that only the machine may set. */
  machineSettings?(world: World): object | Promise<object>;
  trustAll?: boolean;
  noFolder?: boolean;
  /** Further folders of the workspace, from the project's. */
  roots?: string[];
  /** Runs before the editor starts. */
  prepare?(world: World): unknown;
}

export async function openBrowser(url: string) {
  const page = await (await launchBrowser()).newPage();
  await page.goto(url);

  const view = page.frameLocator('iframe.webview.ready').frameLocator('#active-frame');
  const icon = page.locator('.activitybar').getByRole('tab', { name: 'Reins' });
  const composer = view.getByRole('textbox', { name: 'Message' });
  const editor = {
    page,
    view,
    icon,
    composer,
    screenshot: (name: string) => screenshotOf(page, name),
    dialog: page.locator('.monaco-dialog-box'),
    toast: page.locator('.notification-toast'),
    timeline: view.getByRole('log'),
    async send(text: string) {
      await composer.fill(text);
      await composer.press('Enter');
    },
    async pickMode(label: string) {
      await view.getByRole('button', { name: /^Mode:/ }).click();
      await view.getByRole('menuitemradio', { name: label }).click();
      await view.getByRole('button', { name: `Mode: ${label}` }).waitFor();
    },
    /** Presses a button in the view's title bar. */
    viewAction: (name: string) => page.locator('.part.sidebar').getByRole('button', { name }).click(),
    async quickOpen(text: string, row = text.replace('>', '')) {
      const choose = async () => {
        await page.locator('.command-center-center').click();
        await page.locator('.quick-input-box input').fill(text, { timeout: 5000 });
        await page.locator('.quick-input-list .monaco-list-row', { hasText: row }).first().click({ timeout: 15_000 });
      };
      // A view that has just loaded takes the keyboard, which closes the list.
      await choose().catch(choose).catch(choose);
      // The file takes the keyboard when it has loaded.
      if (!text.startsWith('>'))
        await page.locator(`.editor-instance .monaco-editor.focused[data-uri$="${text}"]`).waitFor();
    },
    async pickTheme(name: string) {
      await editor.quickOpen('>Preferences: Color Theme');
      await page.getByPlaceholder('Select Color Theme').fill(name);
      await page.locator('.quick-input-list .monaco-list-row', { hasText: name }).first().click();
    },
    async resizeSidebar(width: number) {
      const { x, y, width: now } = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(x + now, y + 20);
      await page.mouse.down();
      await page.mouse.move(x + width, y + 20, { steps: 3 });
      await page.mouse.up();
    },
    /** The text of the open file, which must fit in the window. */
    async shownText() {
      const lines = await page
        .locator('.editor-instance .view-line')
        .evaluateAll((all) => all.map((line) => [Number.parseInt(line.style.top, 10), line.textContent]));
      return lines
        .sort(([a], [b]) => a - b)
        .map(([, text]) => text.replaceAll('\u00a0', ' '))
        .join('\n');
    },
    lens: (text: string) => page.locator('.codelens-decoration a', { hasText: text }),
    reload: () => Promise.all([page.waitForEvent('load'), editor.quickOpen('>Developer: Reload Window')]),
    /** What axe finds wrong in the view. */
    async accessibilityProblems(): Promise<string[]> {
      const frame = await (await view.locator('body').elementHandle()).ownerFrame();
      // The page is transparent, and axe would take it for white.
      await frame.evaluate(`document.body.style.background = 'var(--vscode-sideBar-background)'`);
      return axeProblems(frame, '#app');
    },
    untilIdle: () => view.getByRole('button', { name: 'Stop', exact: true }).waitFor({ state: 'detached' }),
  };
  return editor;
}

/** A real VS Code with reins.vsix installed, and the Reins view open. */
export async function openEditor(options: EditorOptions = {}) {
  const world = await makeWorld(options);
  await options.prepare?.(world);
  const setMachineSettings = (settings: object) =>
    world.write(join(world.root, 'editor/user-data/Machine/settings.json'), JSON.stringify(settings));
  setMachineSettings((await options.machineSettings?.(world)) ?? {});
  // A server that is at work outlives its editor for a while.
  onTestFinished(() => stopServers(world));
  const server = await startCodeServer({
    directory: join(world.root, 'editor'),
    vsix: vsixPath,
    folder: options.noFolder ? undefined : world.cwd,
    env: { ...world.env, PATH: '/usr/bin:/bin' },
    settings: options.settings,
    trustAll: options.trustAll ?? true,
  });
  onTestFinished(server.stop);
  const editor = await openBrowser(server.url);
  if (options.roots) {
    const folders = ['.', ...options.roots].map((root) => ({ path: world.path(root) }));
    world.write('../all.code-workspace', JSON.stringify({ folders }));
    await editor.icon.waitFor();
    await editor.page.goto(
      `${new URL(editor.page.url()).origin}/?workspace=${encodeURIComponent(world.path('../all.code-workspace'))}`,
    );
  }
  await editor.icon.waitFor();
  const serversBeforeUse = serverProcesses(world);
  await editor.icon.click();
  /** Sends a message, to which the model makes these replies, and waits for the end of the turn. */
  async function ask(text: string, ...replies) {
    world.model.reply(...replies, say(`Done with: ${text}`));
    await editor.send(text);
    await expectText(editor.timeline, `Done with: ${text}`);
    await editor.untilIdle();
  }
  return { ...editor, ask, setMachineSettings, world, model: world.model, serversBeforeUse };
}

/** The ids of the app servers that run in this world. */
export function serverProcesses({ root }: World): number[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [, script, mode] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
      return script?.startsWith(root) && mode === 'app-server' ? [Number(pid)] : [];
    } catch {
      return [];
    }
  });
}

async function stopServers(world: World): Promise<void> {
  for (const pid of serverProcesses(world)) {
    try {
      process.kill(pid);
    } catch {
      // It has just ended by itself.
    }
  }
  await vi.waitUntil(() => serverProcesses(world).length === 0, 30_000);
}
