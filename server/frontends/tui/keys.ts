import { isKeyRelease, matchesKey } from '@earendil-works/pi-tui';
import { guardingPastes } from './terminal/paste-guard';
import type { Ui } from './ui';

const secondPressMs = 2000;

/** Decides what each key is for. */
export class Keys {
  /** Set while another Ctrl+C would quit. */
  #quitTimer: NodeJS.Timeout | undefined;

  constructor(private readonly ui: Ui) {
    const receive = guardingPastes((key) => {
      this.#press(key);
      // Once for all the keys that have come together.
      ui.screen.requestRender();
    });
    ui.screen.addInputListener((key) => {
      if (!isKeyRelease(key)) receive(key);
      return { consume: true };
    });
  }

  get isAboutToQuit(): boolean {
    return this.#quitTimer !== undefined;
  }

  #press(key: string): unknown {
    const { ui } = this;
    const { screen, composer, dialogs, requests, session } = ui;
    const isForRequest = !ui.isConversing && requests.press(key, !composer.isEmpty);
    if (ui.isConversing) requests.unsettle();
    if (matchesKey(key, 'ctrl+z')) return screen.suspend();
    if (matchesKey(key, 'ctrl+c')) return this.#cancel();
    this.#stay();
    if (isForRequest) return undefined;
    if (dialogs.isOpen) return dialogs.press(key);
    if (matchesKey(key, 'ctrl+d') && composer.isEmpty) return ui.quit();
    if (matchesKey(key, 'escape') && !composer.isSuggesting) return this.#interrupt();
    if (matchesKey(key, 'ctrl+o')) return ui.transcript.expand();
    if (matchesKey(key, 'ctrl+l')) return ui.redraw();
    if (matchesKey(key, 'shift+tab')) return ui.attempt(() => session.setPlanning(!session.isPlanning));
    return composer.press(key);
  }

  #cancel(): unknown {
    const { composer, dialogs, screen } = this.ui;
    if (dialogs.isOpen) return dialogs.cancel();
    if (!composer.isEmpty) return composer.clear();
    if (this.ui.attachments.length > 0) return this.ui.attachments.splice(0);
    if (this.isAboutToQuit) return this.ui.quit();
    this.#quitTimer = setTimeout(() => {
      this.#stay();
      screen.requestRender();
    }, secondPressMs);
    return this.#interrupt();
  }

  #stay(): void {
    clearTimeout(this.#quitTimer);
    this.#quitTimer = undefined;
  }

  #interrupt(): void {
    const { session } = this.ui;
    if (session.running || session.sending.length > 0) this.ui.attempt(() => session.interrupt());
  }
}
