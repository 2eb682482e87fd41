import { type Mode, modes } from '../../server/client/modes';
import { planMode } from '../../server/client/planning';
import { currentMode, isPlanning } from '../chat-state';
import { useChat, useChatState } from '../context';
import { Icon } from '../controls';
import { type Option, Picker } from './picker';

const icons: Record<Mode, string> = { ask: 'question', auto: 'shield', readOnly: 'eye', fullAccess: 'unlock' };

export function ModePicker() {
  const { sender } = useChat();
  const mode = useChatState(currentMode);
  const plans = useChatState(isPlanning);
  const isForeign = useChatState((state) => state.isForeign);
  const plan = { ...planMode, icon: 'checklist' };
  const options: Option[] = [
    ...(isForeign ? [] : [{ ...plan, isChosen: plans, pick: () => sender.setPlanning(true) }]),
    ...(Object.keys(modes) as Mode[]).map((each) => ({
      ...modes[each],
      icon: icons[each],
      isChosen: !plans && each === mode,
      pick() {
        sender.setMode(each);
        sender.setPlanning(false);
      },
    })),
  ];
  const { label, icon } = plans ? plan : { ...modes[mode], icon: icons[mode] };
  return (
    <Picker id="mode" name="Mode" value={label} className={plans ? '' : `mode-${mode}`} options={options}>
      <Icon name={icon} />
      {label}
    </Picker>
  );
}
