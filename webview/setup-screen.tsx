import { ChatGptSignIn } from './chatgpt-sign-in';
import { FoundModels } from './connect/found-models';
import { KeyForm } from './connect/key-form';
import { useChat, useChatState, useHasEditor } from './context';
import { Button, Notice } from './controls';
import { ScreenHeader } from './screen-header';
import { useRequest } from './use-request';

export function SetupScreen() {
  return useChatState((state) => state.isForeign) ? <ForeignSetup /> : <ReinsSetup />;
}

function ForeignSetup() {
  const chat = useChat();
  return (
    <main className="screen">
      <ScreenHeader title="Connect a model" />
      <p>
        This server is not Reins, and has its own sign-in and settings. For Codex, run <code>codex login</code> or edit
        its config.toml, and then restart the server.
      </p>
      <div className="actions">
        <Button primary onClick={() => chat.host.act({ type: 'restartServer' })}>
          Restart Server
        </Button>
        <Button onClick={() => chat.host.act({ type: 'openConfig' })}>Open config.toml</Button>
      </div>
    </main>
  );
}

function ReinsSetup() {
  const setup = useChatState((state) => state.setup);
  const setupError = useChatState((state) => state.setupError);
  const standalone = useChatState((state) => state.screen === 'setup');
  // The setup is read again whenever the view gets the focus, as after starting a server in a terminal.
  const { data, error } = useRequest('reins/providers/list', {}, setup);
  const problem = setupError ?? error;

  return (
    <main className="screen connect">
      <ScreenHeader title="Connect a model" />
      {problem && (standalone || !setupError) && <Notice severity="error">{problem}</Notice>}
      {setup && data && (
        <>
          {setup.key !== 'missing' && (
            <p>
              New threads use <strong>{setup.model}</strong> ({setup.provider.name}).
            </p>
          )}
          <ChatGptSignIn
            signedIn={data.providers.some(({ id, key }) => id === 'openai' && key === 'chatgpt')}
            inUse={setup.provider.id === 'openai'}
          />
          <KeyForm providers={data.providers} configured={setup.provider.id} />
          <FoundModels trigger={setup} />
        </>
      )}
      <h2>Anything else</h2>
      <p className="muted">Your choice is saved in config.toml, which also takes headers, gateways and profiles.</p>
      <OpenConfig />
    </main>
  );
}

/** A browser cannot open it, and is told where it is. */
export function OpenConfig() {
  const { host } = useChat();
  const path = useChatState((state) => state.setup?.configPath);
  if (!useHasEditor()) return path && <p className="muted">On the backend's machine, that is {path}.</p>;
  return (
    <div className="actions">
      <Button onClick={() => host.act({ type: 'openConfig' })}>Open config.toml</Button>
    </div>
  );
}
