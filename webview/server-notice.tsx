import type { HostAction } from '../server/client/host';
import { useChat, useChatState, useHasEditor } from './context';
import { Button, Icon, Notice } from './controls';

const settings: [string, HostAction] = ['Server Settings', { type: 'openServerSettings' }];
const ways: Record<'refused' | 'unreachable', [string, HostAction][]> = {
  refused: [['Set Token', { type: 'setToken' }], settings],
  unreachable: [['Try Again', { type: 'restartServer' }], settings],
};

/** How things stand with a remote server that is not there. The timeline and the draft stay in view. */
export function ServerNotice() {
  const { host } = useChat();
  const state = useChatState((all) => all.host);
  const hasEditor = useHasEditor();
  if (state.type === 'connecting' || state.type === 'reconnecting')
    return (
      <div className="notice warning" role="status">
        <Icon name="loading" spin />
        <div className="notice-text">
          {state.type === 'connecting'
            ? `Connecting to ${state.address}…`
            : `Reconnecting to ${state.address}…\nA running turn goes on there.`}
        </div>
      </div>
    );
  if (state.type !== 'refused' && state.type !== 'unreachable') return null;
  return (
    <Notice severity="error">
      {state.reason}
      <div className="actions">
        {ways[state.type]
          .filter((way) => hasEditor || way !== settings)
          .map(([label, action], index) => (
            <Button key={label} primary={index === 0} onClick={() => host.act(action)}>
              {label}
            </Button>
          ))}
      </div>
    </Notice>
  );
}
