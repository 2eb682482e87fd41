import { type ModelEvent, overlongReply } from '../model/model';
import { isTooDeep, tooDeep } from '../protocol/json-depth';
import { limits } from '../protocol/limits';

/** For one attempt. It throws once the reply is past a limit, as that of a model which repeats itself will be. */
export function watchReply(): (event: ModelEvent) => void {
  let [chars, parts] = [0, 0];
  return (event) => {
    if ('delta' in event) chars += event.delta?.length ?? 0;
    if (event.type === 'outputDone') [chars, parts] = [0, parts + 1];
    if (chars > limits.replyChars) throw overlongReply(`${limits.replyChars} characters`);
    if (parts > limits.replyParts || ('index' in event && event.index >= limits.replyParts))
      throw overlongReply(`${limits.replyParts} calls and other parts`);
    if (event.type === 'outputDone' && isTooDeep(event.output)) throw new Error(`The model's reply is ${tooDeep}.`);
  };
}
