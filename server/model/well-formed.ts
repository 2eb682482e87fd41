import { randomBytes } from 'node:crypto';
import { isToolCall, type Output } from './history';

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

/** Fills in what a provider has left out of an output. It is stored, so a gap would otherwise fail every later request. */
export function wellFormed(output: Output): Output {
  if (output.type === 'message') {
    const content: unknown = output.content ?? [];
    const parts = Array.isArray(content) ? content.filter(Boolean) : [{ type: 'output_text', text: asText(content) }];
    return { ...output, role: 'assistant', content: parts };
  }
  if (!isToolCall(output)) return output;
  // Nine letters and digits, the only form that every provider takes back.
  const names = {
    name: asText(output.name ?? ''),
    call_id: asText(output.call_id || randomBytes(5).toString('hex').slice(1)),
  };
  return output.type === 'function_call'
    ? { ...output, ...names, arguments: asText(output.arguments || '{}') }
    : { ...output, ...names, input: asText(output.input ?? '') };
}
