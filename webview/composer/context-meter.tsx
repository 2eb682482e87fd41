import { contextUse } from '../../server/client/context-use';
import { useChat, useChatState } from '../context';
import { Picker } from './picker';

const radius = 6;
const circumference = 2 * Math.PI * radius;

/** How full the model's context is, and what the thread has used. */
export function ContextMeter() {
  const { sender, host } = useChat();
  const usage = useChatState((state) => state.usage);
  if (!usage) return null;
  const size = usage.modelContextWindow;
  const { share, value, description } = contextUse(usage);
  const pick = () => sender.withThread((threadId) => host.request('thread/compact/start', { threadId }));
  return (
    <Picker
      id="context"
      name="Context"
      value={value}
      className={share > 0.8 ? 'meter full' : 'meter'}
      options={[{ label: 'Compact Now', description, icon: 'fold', pick }]}
    >
      {size ? (
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <circle cx="8" cy="8" r={radius} opacity="0.3" />
          <circle
            cx="8"
            cy="8"
            r={radius}
            strokeDasharray={`${share * circumference} ${circumference}`}
            transform="rotate(-90 8 8)"
          />
        </svg>
      ) : (
        value
      )}
    </Picker>
  );
}
