// The model's questions and MCP servers' forms, as clients read them.
import type { ServerRequest } from '../protocol/methods';

export type Asked = ServerRequest<'item/tool/requestUserInput'>['params'];
export type Elicitation = ServerRequest<'mcpServer/elicitation/request'>['params'];

/** One property of an MCP form. The server may send anything, so every part is checked as it is used. */
export interface Field {
  type?: string;
  title?: unknown;
  description?: unknown;
  default?: unknown;
  format?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  enum?: unknown[];
  enumNames?: unknown[];
  oneOf?: { const: unknown; title?: unknown }[];
  anyOf?: Field['oneOf'];
  items?: Field;
}

/** `url` is there only if a browser may open it. */
export function formOf({ requestedSchema, url }: Elicitation) {
  const { properties = {}, required = [] } = (requestedSchema ?? {}) as {
    properties?: Record<string, Field>;
    required?: string[];
  };
  return { properties, required, url: /^https?:\/\//i.test(url ?? '') ? url : undefined };
}

export function choicesOf({ enum: values, enumNames, oneOf, anyOf }: Field) {
  const choices = oneOf ?? anyOf ?? values?.map((value, index) => ({ const: value, title: enumNames?.[index] }));
  return choices?.map((choice) => ({ value: String(choice.const), label: String(choice.title ?? choice.const) }));
}
