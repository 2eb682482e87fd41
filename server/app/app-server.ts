import { Accounts } from '../auth/accounts';
import { Secrets } from '../auth/secrets';
import { Journal } from '../changes/journal';
import { reinsHome } from '../config/home';
import { ConfigLayers } from '../config/layers';
import { parseOverrides } from '../config/toml-file';
import { McpPool } from '../mcp/pool';
import { loadApi, Models } from '../model/models';
import { limits } from '../protocol/limits';
import type { Notification } from '../protocol/methods';
import { Presence } from '../store/presence';
import { Stores } from '../store/stores';
import type { Subscriber } from '../threads/subscriber';
import { ThreadManager } from '../threads/thread-manager';
import { jsonlPeer } from '../transport/jsonl';
import { Buffers } from '../workspace/buffers';
import { Workspaces } from '../workspace/workspaces';
import type { App } from './handler';
import { Session } from './session';

/** After the client's opening requests, and before anyone has typed a message. */
const warmUpMs = 300;

function createApp(configOverrides: string[]): App {
  const home = reinsHome();
  const clients = new Set<Subscriber>();
  const broadcast = (notification: Notification) => {
    for (const client of clients) client.notify(notification);
  };
  const config = new ConfigLayers(home, parseOverrides(configOverrides));
  const secrets = new Secrets(home, () => config.read().cli_auth_credentials_store);
  const accounts = new Accounts(home, secrets);
  const [presence, stores] = [new Presence(home), new Stores(home)];
  const services = {
    config,
    presence,
    stores,
    journal: new Journal(home, presence),
    buffers: new Buffers(),
    diagnosticSources: new Set<Subscriber>(),
    workspaces: new Workspaces(home, stores, presence),
    models: new Models((provider, rejected) => accounts.find(provider, rejected), clients),
    mcp: new McpPool(home, {
      secrets,
      announce: (params) => broadcast({ method: 'mcpServer/startupStatus/updated', params }),
    }),
  };
  return {
    ...services,
    home,
    secrets,
    accounts,
    clients,
    broadcast,
    threads: new ThreadManager(services, broadcast),
  };
}

/** Serves one client on standard input and output, until it leaves or the process is told to stop. */
export async function serveStdio(configOverrides: string[]): Promise<void> {
  const app = createApp(configOverrides);
  await app.journal.recover().catch(console.error);
  const session = new Session(jsonlPeer(process.stdin, process.stdout, limits.messageBytes), app);
  setTimeout(() => Promise.all([loadApi(), import('../agent/jobs')]), warmUpMs);

  const signalled = new Promise((resolve) =>
    process.once('SIGTERM', resolve).once('SIGINT', resolve).once('SIGHUP', resolve),
  );
  await Promise.race([session.closed, signalled]);
  await app.threads.close();
  await app.mcp.stop();
  app.presence.leave();
}
