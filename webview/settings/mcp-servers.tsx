import { useEffect } from 'react';
import { plainOutput } from '../../server/client/display';
import { useChat, useChatState } from '../context';
import { Button, IconButton, Notice } from '../controls';
import { useAction, useRequest } from '../use-request';
import { Entry, Section } from './section';

const states = {
  notStarted: { icon: 'circle-large-outline', words: 'Not started' },
  starting: { icon: 'loading', words: 'Starting…' },
  connected: { icon: 'pass', words: 'Connected' },
  authenticationRequired: { icon: 'warning', words: 'Needs a sign-in' },
  failed: { icon: 'error', words: 'Failed' },
  disabled: { icon: 'circle-slash', words: 'Turned off in config.toml' },
};

export function McpServers({ cwd, trigger }: { cwd: string; trigger: unknown }) {
  const { data, error } = useRequest('config/read', { cwd }, trigger);
  const servers = Object.entries(data?.config.mcp_servers ?? {});
  return (
    <Section title="MCP servers" error={error}>
      {data && servers.length === 0 && <p className="muted">None yet. Add one under [mcp_servers] in config.toml.</p>}
      <ul>
        {servers.map(([name, settings]) => (
          // With other settings, it is another server.
          <McpServer key={JSON.stringify([name, settings])} name={name} cwd={cwd} />
        ))}
      </ul>
    </Section>
  );
}

/** Each asks for its own state, so that a slow one holds up no other. */
function McpServer({ name, cwd }: { name: string; cwd: string }) {
  const { host } = useChat();
  const signIn = useChatState(({ lastMcpSignIn }) => (lastMcpSignIn?.name === name ? lastMcpSignIn : undefined));
  const listing = useRequest('mcpServerStatus/list', { serverName: name, 'reins/cwd': cwd }, signIn);
  const action = useAction();
  const { loading, reload } = listing;
  const server = listing.data?.data[0];
  const status = loading || action.busy ? 'starting' : (server?.runtimeStatus ?? 'failed');
  const tools = Object.keys(server?.tools ?? {}).length;
  const problem = action.error ?? listing.error ?? (status === 'authenticationRequired' ? signIn?.error : undefined);

  // The server waits some seconds before it answers that it is still starting.
  useEffect(() => {
    if (server?.runtimeStatus === 'starting') reload();
  }, [server, reload]);

  async function startSignIn() {
    const { authorizationUrl } = await host.request('mcpServer/oauth/login', { name, 'reins/cwd': cwd });
    host.act({ type: 'openLink', target: authorizationUrl, cwd });
  }

  const restart = () => action.run(() => host.request('reins/mcpServer/restart', { name, cwd }).then(reload));
  return (
    <Entry
      icon={states[status].icon}
      action={status !== 'disabled' && <IconButton icon="debug-restart" label={`Restart ${name}`} onClick={restart} />}
    >
      {name}
      <span className="detail" role="status">
        {states[status].words}
        {status === 'connected' && ` · ${tools} ${tools === 1 ? 'tool' : 'tools'}`}
        {status === 'connected' && server?.authStatus === 'oAuth' && ' · signed in'}
        {status === 'failed' && server?.toolsError && `: ${plainOutput(server.toolsError).trim()}`}
      </span>
      {status === 'authenticationRequired' && (
        <div className="actions">
          <Button aria-label={`Sign In to ${name}`} onClick={() => action.run(startSignIn)}>
            Sign In
          </Button>
        </div>
      )}
      {problem && <Notice severity="error">{problem}</Notice>}
    </Entry>
  );
}
