import type { Connection } from '../../client/connection';
import type { Config } from '../../config/schema';

/** The turn waits for no other. A `required` one gets its whole start-up time, and the run fails without it. */
export async function awaitRequiredServers(connection: Connection, { mcp_servers = {} }: Config, cwd: string) {
  const waits = Object.entries(mcp_servers).map(async ([serverName, { required }]) => {
    if (!required) return;
    const look = async () =>
      (await connection.requestSurely('mcpServerStatus/list', { serverName, 'reins/cwd': cwd })).data[0];
    let status = await look();
    while (status?.runtimeStatus === 'starting') status = await look();
    if (status?.toolsError) throw new Error(`The MCP server ${serverName} could not start. ${status.toolsError}`);
  });
  await Promise.all(waits);
}

/** Returns the means to get a warning for each server that is still starting, as no later turn will have its tools. */
export function watchLateServers(connection: Connection): () => string[] {
  const starting = new Set<string>();
  connection.listen({
    notification: ({ method, params }) =>
      method === 'mcpServer/startupStatus/updated' &&
      starting[params.status === 'starting' ? 'add' : 'delete'](params.name),
  });
  return () =>
    [...starting].map(
      (name) => `The MCP server ${name} had not started by the end. To wait for it, set required = true in its table.`,
    );
}
