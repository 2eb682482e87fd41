import { setTimeout as sleep } from 'node:timers/promises';
import { shorten } from '../client/display';
import { version } from '../installation';
import { withMaskedErrors } from '../masking/known-secrets';
import { errorCodes, invalidRequest, RpcError } from '../protocol/errors';
import { limits } from '../protocol/limits';
import {
  clientRequests,
  type Method,
  type Notification,
  type ParsedParams,
  protocolLevel,
  type Result,
  type ServerRequest,
} from '../protocol/methods';
import type { Peer } from '../protocol/peer';
import { validate } from '../protocol/validate';
import type { Subscriber } from '../threads/subscriber';
import type { App, Handler, Handlers } from './handler';
import { accountHandlers } from './handlers/account';
import { changeHandlers } from './handlers/changes';
import { configHandlers } from './handlers/config';
import { extensionHandlers } from './handlers/extensions';
import { findingHandlers } from './handlers/findings';
import { forwardHandlers } from './handlers/forward';
import { settingsHandlers } from './handlers/settings';
import { threadHandlers } from './handlers/threads';
import { turnHandlers } from './handlers/turns';
import { utilityHandlers } from './handlers/utilities';
import { needsShellAround, withShellAround } from './shell-wrapping';

const handlers: Handlers = {
  ...accountHandlers,
  ...changeHandlers,
  ...configHandlers,
  ...extensionHandlers,
  ...findingHandlers,
  ...forwardHandlers,
  ...settingsHandlers,
  ...utilityHandlers,
  ...threadHandlers,
  ...turnHandlers,
};

const lastAnswersMs = 2000;
/** These end other requests, so they are never refused for the number of those. */
const alwaysTaken = new Set<Method>(['turn/interrupt', 'reins/command/stop']);
const systemNames: Record<string, string> = { darwin: 'macos', win32: 'windows' };

/** One client's connection: the handshake, then each request validated and handed to its handler. */
export class Session implements Subscriber {
  name = '';
  readonly closed: Promise<unknown>;
  readonly #unanswered = new Set<Promise<unknown>>();
  #initialized = false;
  #muted = new Set<string>();
  #adapt = (message: unknown) => message;

  constructor(
    private readonly peer: Peer,
    private readonly app: App,
  ) {
    this.closed = new Promise((resolve) =>
      peer.listen({
        request: (method, params) => withMaskedErrors(() => this.#track(this.#dispatch(method, params))),
        notification: () => {},
        closed: () => {
          app.clients.delete(this);
          app.buffers.leave(this);
          app.diagnosticSources.delete(this);
          for (const id of app.threads.loaded.ids) app.threads.loaded.unsubscribe(id, this);
          // A script that pipes its requests in still gets the answers that are under way.
          resolve(Promise.race([Promise.allSettled(this.#unanswered), sleep(lastAnswersMs)]));
        },
      }),
    );
  }

  notify({ method, params }: Notification): void {
    if (!this.#muted.has(method)) this.peer.notify(method, this.#adapt(params));
  }

  request({ method, params }: ServerRequest) {
    return this.peer.request(method, this.#adapt(params));
  }

  #track(result: unknown): unknown {
    if (result instanceof Promise) {
      const forget = () => this.#unanswered.delete(result);
      this.#unanswered.add(result);
      result.then(forget, forget);
    }
    return result;
  }

  #dispatch(name: string, raw: unknown): unknown {
    if (!Object.hasOwn(clientRequests, name))
      throw new RpcError(errorCodes.methodNotFound, `Method not found: ${shorten(name, limits.nameChars)}`);
    const method = name as Method;
    if (this.#initialized === (method === 'initialize'))
      throw invalidRequest(this.#initialized ? 'Already initialized' : 'Not initialized');
    if (this.#unanswered.size >= limits.openRequests && !alwaysTaken.has(method)) {
      throw new RpcError(
        errorCodes.overloaded,
        `${limits.openRequests} requests of this client are unanswered, which is the limit. Try again later.`,
      );
    }
    const params = validate(clientRequests[method].params, raw ?? {}, (problem) =>
      invalidRequest(`Invalid params for ${method}: ${problem}`),
    );
    if (method === 'initialize') return this.#initialize(params as ParsedParams<'initialize'>);
    const result = (handlers[method] as Handler<Method>)(params, this.app, this);
    // The results that hold items are never promises.
    return result instanceof Promise ? result : this.#adapt(result);
  }

  #initialize({ clientInfo, capabilities }: ParsedParams<'initialize'>): Result<'initialize'> {
    if (clientInfo.name.length > limits.nameChars)
      throw invalidRequest(`The client's name is over the limit of ${limits.nameChars} characters.`);
    this.#initialized = true;
    this.app.clients.add(this);
    this.name = clientInfo.name;
    if (needsShellAround(this.name)) this.#adapt = withShellAround;
    this.#muted = new Set(capabilities?.optOutNotificationMethods);
    for (const notification of this.app.unheard.splice(0)) this.notify(notification);
    const system = systemNames[process.platform] ?? process.platform;
    return {
      // Clients take the first version in it for the protocol level.
      userAgent: `${clientInfo.name}/${protocolLevel} (reins ${version}; ${system})`,
      codexHome: this.app.home,
      platformFamily: system === 'windows' ? 'windows' : 'unix',
      platformOs: system,
    };
  }
}
