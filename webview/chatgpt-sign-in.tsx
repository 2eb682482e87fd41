import { useEffect, useState } from 'react';
import { chooseModel } from './connect/choose';
import { useChat, useChatState } from './context';
import { Button, Notice } from './controls';
import { useAction } from './use-request';

const usagePage = 'https://chatgpt.com/settings/usage';

/** `inUse`: OpenAI is the configured provider. Otherwise, continuing makes it so. */
export function ChatGptSignIn({ signedIn, inUse }: { signedIn: boolean; inUse: boolean }) {
  const chat = useChat();
  const { host } = chat;
  const [loginId, setLoginId] = useState<string>();
  const outcome = useChatState(({ lastSignIn }) =>
    loginId && lastSignIn?.loginId === loginId ? lastSignIn : undefined,
  );
  const { run, error } = useAction();
  const open = (target: string) => host.act({ type: 'openLink', target, cwd: '' });
  const active = signedIn && inUse;
  const waiting = loginId !== undefined && !outcome;
  const problem = error ?? outcome?.error;

  useEffect(() => {
    if (!outcome?.success) return;
    setLoginId(undefined);
    if (!inUse) run(() => chooseModel(chat, 'openai', null));
  }, [outcome, inUse, chat, run]);

  async function proceed() {
    if (signedIn) return chooseModel(chat, 'openai', null);
    const { loginId, authUrl = '' } = await host.request('account/login/start', { type: 'chatgpt' });
    setLoginId(loginId);
    open(authUrl);
  }

  function cancel() {
    if (loginId) run(() => host.request('account/login/cancel', { loginId }));
    setLoginId(undefined);
  }

  return (
    <section aria-label="ChatGPT">
      {active && <p>You are using your ChatGPT plan.</p>}
      {waiting && <p role="status">Finish the sign-in in your browser.</p>}
      <div className="actions">
        {active && <Button onClick={() => open(usagePage)}>Manage Usage</Button>}
        {active && (
          <Button onClick={() => run(() => host.request('account/logout', { 'reins/provider': 'openai' }))}>
            Sign Out
          </Button>
        )}
        {waiting && <Button onClick={cancel}>Cancel</Button>}
        {!active && !waiting && (
          <Button primary onClick={() => run(proceed)}>
            Continue with ChatGPT
          </Button>
        )}
      </div>
      {problem && <Notice severity="error">{problem}</Notice>}
    </section>
  );
}
