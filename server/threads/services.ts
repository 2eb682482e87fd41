import type { ConfigLayers } from '../config/layers';
import type { Files } from '../ledger/write-files';
import type { McpPool } from '../mcp/pool';
import type { Models } from '../model/models';
import type { Presence } from '../store/presence';
import type { Stores } from '../store/stores';

/** What all threads share. */
export interface Services extends Files {
  stores: Stores;
  config: ConfigLayers;
  presence: Presence;
  models: Models;
  mcp: McpPool;
}
