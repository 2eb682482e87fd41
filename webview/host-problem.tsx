import type { HostAction, HostState } from '../server/client/host';
import { useChat } from './context';
import { Button } from './controls';

type Problem = Extract<HostState, { type: 'untrusted' | 'noFolder' | 'failed' }>;

const explanations: Record<Problem['type'], { title: string; text: string; actions: [string, HostAction][] }> = {
  untrusted: {
    title: 'Trust this workspace to use Reins',
    text: 'Reins runs commands and edits files here, so it stays off in Restricted Mode.',
    actions: [['Manage Workspace Trust', { type: 'manageTrust' }]],
  },
  noFolder: {
    title: 'Open a folder',
    text: 'Reins works inside a project folder, which is also the boundary of its sandbox.',
    actions: [['Open Folder', { type: 'openFolder' }]],
  },
  failed: {
    title: 'The Reins server is not running',
    text: 'Your threads are saved.',
    actions: [
      ['Restart', { type: 'restartServer' }],
      ['Show Log', { type: 'showLog' }],
      ['Server Settings', { type: 'openServerSettings' }],
    ],
  },
};

export const isProblem = (state: HostState): state is Problem => state.type in explanations;

/** Why there is no server to talk to, and the way out. */
export function HostProblem({ state }: { state: Problem }) {
  const { host } = useChat();
  const { title, text, actions } = explanations[state.type];
  return (
    <main className="screen">
      <h1>{title}</h1>
      {state.type === 'failed' && <pre className="reason">{state.reason}</pre>}
      <p>{text}</p>
      <div className="actions">
        {actions.map(([label, action], index) => (
          <Button key={label} primary={index === 0} onClick={() => host.act(action)}>
            {label}
          </Button>
        ))}
      </div>
    </main>
  );
}
