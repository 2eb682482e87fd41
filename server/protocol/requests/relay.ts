// Model requests of a server that has no network and no key. Its client hands each to a server that has both.
import * as z from 'zod/mini';
import { nothing, request, text, textOrNull } from '../define';

const stream = () => ({ streamId: text });
const call = () => ({ ...stream(), endpoint: z.enum(['/responses', '/chat/completions', '/models']), body: text });
const head = () => ({ status: z.int(), headers: z.record(text, text) });
const piece = () => ({ text: textOrNull });

/** Sent only by a server that was started with `--contained`. */
export const relayServerRequests = {
  'reins/relay/open': request(
    'Asks the client to send a request to the model provider. The answer is the head of the response.',
    call,
    head,
  ),
  'reins/relay/read': request('Asks for more of the body of that response. Null ends it.', stream, piece),
  'reins/relay/close': request('Drops the response, and cancels it if it still runs.', stream, nothing),
};

export const forwardRequests = {
  'reins/forward/settings': request(
    "What a `--contained` server needs of the configuration, as TOML with no secret in it, and the user's own AGENTS.md. `obstacle` is why model requests would be refused.",
    nothing,
    () => ({ modelProvider: text, config: text, instructions: text, obstacle: textOrNull }),
  ),
  'reins/forward/open': request(
    "Carries out a `reins/relay/open` with the provider's address and credentials, which are kept out of the response.",
    () => ({ ...call(), modelProvider: text }),
    head,
  ),
  'reins/forward/read': request('Carries out a `reins/relay/read`.', stream, piece),
  'reins/forward/close': request('Carries out a `reins/relay/close`.', stream, nothing),
};
