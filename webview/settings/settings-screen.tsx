import { useChat, useChatState } from '../context';
import { IconButton, Notice } from '../controls';
import { ScreenHeader } from '../screen-header';
import { Account } from './account';
import { DiskUse } from './disk-use';
import { Doctor } from './doctor';
import { McpServers } from './mcp-servers';
import { Rules } from './rules';
import { Skills } from './skills';

export function SettingsScreen() {
  const chat = useChat();
  const cwd = useChatState(({ host }) => (host.type === 'ready' ? host.cwd : undefined));
  // A new object whenever config.toml may have changed.
  const setup = useChatState((state) => state.setup);
  const setupError = useChatState((state) => state.setupError);
  return (
    <main className="screen settings">
      <ScreenHeader
        autoFocus
        title="Settings"
        action={
          <IconButton
            icon="go-to-file"
            label="Open config.toml"
            onClick={() => chat.host.act({ type: 'openConfig' })}
          />
        }
      />
      {setupError && <Notice severity="error">{setupError}</Notice>}
      {cwd && <Doctor cwd={cwd} />}
      {cwd && setup && !setupError && (
        <>
          <Account setup={setup} />
          <McpServers cwd={cwd} trigger={setup} />
          <Skills cwd={cwd} trigger={setup} />
          <Rules cwd={cwd} trigger={setup} />
        </>
      )}
      <DiskUse />
    </main>
  );
}
