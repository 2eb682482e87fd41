import type { Connection } from '../../client/connection';
import type { Config } from '../../config/schema';

/**
 * There is no later turn for a slow server's tools to join, so each gets the few seconds that a status request waits.
 * A `required` one gets its whole start-up time, and the run fails without it.
 */
export async function awaitMcpServers(
  connection: Connection,
  { mcp_servers = {} }: Config,
  cwd: string,
  warn: (message: string) => void,
): Promise<void> {
  const waits = Object.entries(mcp_servers).map(async ([serverName, { required }]) => {
    const look = async () =>
      (await connection.requestSurely('mcpServerStatus/list', { serverName, 'reins/cwd': cwd })).data[0];
    let status = await look();
    while (required && status?.runtimeStatus === 'starting') status = await look();
    if (status?.runtimeStatus === 'starting')
      warn(`The MCP server ${serverName} is still starting. To wait for it, set required = true in its table.`);
    if (!status?.toolsError) return;
    const problem = `The MCP server ${serverName} could not start. ${status.toolsError}`;
    if (required) throw new Error(problem);
    warn(problem);
  });
  await Promise.all(waits);
}
