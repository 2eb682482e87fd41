import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { schemas, sides } from './generate-schemas';

const ajv = new Ajv({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
});
const documents = new Map();
const validators = new Map();

function load(side: string, name: string) {
  const path = ['', 'v2', 'v1'].map((folder) => join(schemas, side, folder, `${name}.json`)).find(existsSync);
  if (!path) throw new Error(`${side} has no schema ${name}`);
  if (!documents.has(path)) documents.set(path, JSON.parse(readFileSync(path, 'utf8')));
  return documents.get(path);
}

/** The schema of a method's params, from whichever union of messages has it. */
function paramsSchema(side: string, method: string) {
  for (const name of ['ServerNotification', 'ServerRequest', 'ClientRequest']) {
    const { oneOf, anyOf = oneOf, definitions } = load(side, name);
    const variant = anyOf.find(({ properties }) => (properties.method.const ?? properties.method.enum[0]) === method);
    if (variant) return { ...variant.properties.params, definitions };
  }
  throw new Error(`${side} has no method ${method}`);
}

/** Codex names a result after its params, except where a method has none, or shares its result. */
const codexResults = {
  'account/logout': 'LogoutAccountResponse',
  'account/rateLimits/read': 'GetAccountRateLimitsResponse',
  'config/mcpServer/reload': 'McpServerRefreshResponse',
  'configRequirements/read': 'ConfigRequirementsReadResponse',
  'config/value/write': 'ConfigWriteResponse',
  'config/batchWrite': 'ConfigWriteResponse',
};

function resultSchema(side: string, method: string) {
  if (side === 'reins')
    return load(side, `${method.replace(/(?:^|\/)(.)/g, (_, letter) => letter.toUpperCase())}Response`);
  return load(
    side,
    codexResults[method] ??
      paramsSchema(side, method)
        .$ref.split('/')
        .at(-1)
        .replace(/Params$/, 'Response'),
  );
}

/** What is wrong with a message, by the schema that Codex generates and by the one that we do. */
export function schemaProblems(method: string | undefined, part: 'params' | 'result', value: unknown): string[] {
  const judges = !method ? [] : method.startsWith('reins/') ? ['reins'] : sides;
  return judges.flatMap((side) => {
    const key = `${side} ${part} of ${method}`;
    if (!validators.has(key))
      validators.set(key, ajv.compile(part === 'params' ? paramsSchema(side, method) : resultSchema(side, method)));
    const validate = validators.get(key);
    return validate(value)
      ? []
      : [`${key}: ${ajv.errorsText(validate.errors.slice(-6))} in ${JSON.stringify(value).slice(0, 600)}`];
  });
}
