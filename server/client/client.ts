// The types that all clients share.
import type { Answer, Method, Params, Result, ServerMethod, ServerRequest } from '../protocol/methods';

export type Request = <M extends Method>(method: M, params: Params<M>) => Promise<Result<M>>;

/** Answers to the requests that the server makes of an editor, such as those under `reins/buffer/`. */
export type Answers<Area extends string = string> = {
  [M in Extract<ServerMethod, `reins/${Area}/${string}`>]: (
    params: ServerRequest<M>['params'],
  ) => Answer<M> | Promise<Answer<M>>;
};

export interface Question {
  /** The same for the new copy that a resume brings. */
  key: string;
  request: ServerRequest<'item/tool/requestUserInput' | 'mcpServer/elicitation/request'>;
}
