// What the user is told beside the timeline, in the same words by every client.
import type { Notification } from '../protocol/methods';

/** These name no thread, so they reach only those who listen to the connection. */
export function setupWarningOf({ method, params }: Notification): string | undefined {
  if (method === 'configWarning') return `${params.summary} ${params.details ?? ''}`.trim();
  if (method === 'mcpServer/startupStatus/updated' && params.error)
    return `The MCP server ${params.name} has failed. ${params.error}`;
  return undefined;
}

export const retryOf = ({ error }: Notification<'error'>['params']) =>
  [error.message, error.additionalDetails].filter(Boolean).join(': ');
