import type { AgentContext, ClientCapabilities } from '@agentclientprotocol/sdk/unstable';

/** The ACP client, and what it has said that it can do. */
export interface Editor {
  client: AgentContext;
  capabilities: ClientCapabilities;
}
