import type { Forwarded } from '../../model/forward';
import { findProvider } from '../../model/providers';
import { invalidRequest } from '../../protocol/errors';
import { secrecyOf } from '../../sandbox/secrecy';
import type { Subscriber } from '../../threads/subscriber';
import type { Handlers } from '../handler';

const load = () => import('../../model/forward');
const streams = new WeakMap<Subscriber, Map<string, Promise<Forwarded>>>();

function streamsOf(client: Subscriber): Map<string, Promise<Forwarded>> {
  const own = streams.get(client) ?? new Map();
  streams.set(client, own);
  return own;
}

export const forwardHandlers = {
  async 'reins/forward/settings'(_, { config: layers, accounts }) {
    const [{ obstacleTo, containedConfig }, { readInstructions }] = await Promise.all([
      load(),
      import('../../agent/instructions'),
    ]);
    const config = layers.read();
    const provider = findProvider(config);
    if (provider.wire === 'editor') throw invalidRequest("A task in a container cannot use the editor's models.");
    return {
      modelProvider: provider.id,
      obstacle: obstacleTo(provider, await accounts.describe(provider)),
      config: containedConfig(config, provider),
      // Without the line that names the file, which the other server adds for its copy.
      instructions: readInstructions([], config, secrecyOf({ cwd: process.cwd() }, config), console.error).replace(
        /^.*\n\n/,
        '',
      ),
    };
  },

  async 'reins/forward/open'(params, { config, accounts }, client) {
    const provider = findProvider(config.read(), params.modelProvider);
    // Kept before anything is awaited, as the request to close it may be the very next.
    const stream = load().then(({ Forwarded }) => new Forwarded());
    streamsOf(client).set(params.streamId, stream);
    return (await stream).open(provider, await accounts.describe(provider), params);
  },

  async 'reins/forward/read'({ streamId }, _, client) {
    const stream = await streamsOf(client).get(streamId);
    if (!stream) throw invalidRequest('There is no such response.');
    return { text: await stream.read() };
  },

  async 'reins/forward/close'({ streamId }, _, client) {
    const stream = streamsOf(client).get(streamId);
    streamsOf(client).delete(streamId);
    (await stream)?.cancel();
    return {};
  },
} satisfies Partial<Handlers>;
