import type { Notification } from '../protocol/methods';

const compact = (count: number) => count.toLocaleString('en', { notation: 'compact' });

/** How full the model's context is, and what the thread has used. */
export function contextUse(usage: Notification<'thread/tokenUsage/updated'>['params']['tokenUsage']) {
  const { last, total, modelContextWindow: size } = usage;
  const share = size ? Math.min(1, last.totalTokens / size) : 0;
  const value = size
    ? `${Math.round(share * 100)}% full, ${compact(last.totalTokens)} of ${compact(size)} tokens`
    : `${compact(last.totalTokens)} tokens`;
  const description = `The context is ${size ? '' : 'at '}${value}. In all, this thread has sent ${compact(total.inputTokens)} (${compact(total.cachedInputTokens)} cached) and received ${compact(total.outputTokens)}.`;
  return { share, value, description };
}
