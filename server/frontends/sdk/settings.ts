import { modes } from '../../client/modes';
import { ReinsError } from './errors';
import type { Settings } from './options';
import type { Params } from './protocol';

export function overridesOf(settings: Settings): Params<'thread/start'> {
  const { mode, model, modelProvider, effort, instructions, config } = settings;
  if (mode !== undefined && !Object.hasOwn(modes, mode))
    throw new ReinsError(`There is no mode "${mode}". The modes are ${Object.keys(modes).join(', ')}.`);
  return {
    ...(mode && { approvalPolicy: modes[mode].approvalPolicy, sandbox: modes[mode].sandbox }),
    model,
    modelProvider,
    developerInstructions: instructions,
    config: effort ? { ...config, model_reasoning_effort: effort } : config,
  };
}
