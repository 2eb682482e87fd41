import { Accounts } from '../auth/accounts';
import { Secrets } from '../auth/secrets';
import { Journal } from '../changes/journal';
import type { ServeInProcess } from '../command-line';
import { reinsHome } from '../config/home';
import { ConfigLayers } from '../config/layers';
import { parseOverrides } from '../config/toml-file';
import { learnFields, maskedFields, maskLog } from '../masking/known-secrets';
import { McpPool } from '../mcp/pool';
import { Models } from '../model/models';
import type { Notification } from '../protocol/methods';
import type { ReportDamage } from '../store/damaged';
import { Presence } from '../store/presence';
import { Stores } from '../store/stores';
import type { Subscriber } from '../threads/subscriber';
import { ThreadManager } from '../threads/thread-manager';
import { memoryPair } from '../transport/memory';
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
  const unheard: Notification[] = [];
  const report: ReportDamage = (notice) => {
    const notification = { method: 'configWarning', params: { ...notice, 'reins/isDamage': true } } as const;
    if (clients.size > 0) broadcast(notification);
    else unheard.push(notification);
  };
  const config = new ConfigLayers(home, parseOverrides(configOverrides));
  const secrets = new Secrets(home, () => config.read().cli_auth_credentials_store, report);
  const accounts = new Accounts(home, secrets);
  const [presence, stores] = [new Presence(home), new Stores(home, report)];
  const services = {
    config,
    presence,
    stores,
    journal: new Journal(home, presence, stores, report),
    buffers: new Buffers(),
    diagnosticSources: new Set<Subscriber>(),
    workspaces: new Workspaces(home, stores, presence),
    models: new Models((provider, rejected) => accounts.find(provider, rejected), clients),
    mcp: new McpPool(home, {
      secrets,
      announce: (params) => broadcast({ method: 'mcpServer/startupStatus/updated', params: maskedFields(params) }),
    }),
  };
  return {
    ...services,
    home,
    secrets,
    accounts,
    clients,
    broadcast,
    unheard,
    threads: new ThreadManager(services, broadcast),
  };
}

export async function startApp(configOverrides: string[]): Promise<App> {
  maskLog();
  learnFields({ ...process.env });
  const app = createApp(configOverrides);
  await app.journal.recover().catch(console.error);
  setTimeout(() => import('../agent/jobs'), warmUpMs);
  return app;
}

/** The running turns are saved as interrupted. */
export async function stopApp(app: App): Promise<void> {
  const closed = app.threads.close();
  app.buffers.absent.giveUp();
  await closed;
  await app.mcp.stop();
  app.presence.leave();
  app.stores.close();
}

/** Spares a frontend the start of a second process. The frontend handles the signals, and closes the link. */
export const serveInProcess: ServeInProcess = async (overrides, tap) => {
  const app = await startApp(overrides);
  const { client, server } = memoryPair(tap);
  const closed = new Session(server, app).closed.then(async () => {
    await stopApp(app);
    client.end();
    return 'The server has stopped.';
  });
  return {
    peer: client,
    closed,
    async close() {
      server.end();
      await closed;
    },
  };
};
