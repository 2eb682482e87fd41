// Schemas from any library, through Standard Schema and Standard JSON Schema, or as plain JSON Schema.
import { ReinsError } from './errors';

export interface Issue {
  readonly message: string;
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined;
}

type Checked<Value> = { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

interface Validating<Value> {
  readonly validate: (value: unknown) => Checked<Value> | Promise<Checked<Value>>;
  readonly types?: { readonly output: Value } | undefined;
}

/** A schema that can both check a value and describe itself, as those of zod 4.2 and later can. */
export interface StandardSchema<Value = unknown> {
  readonly '~standard': Validating<Value> & {
    readonly jsonSchema: { readonly input: (options: { target: 'draft-2020-12' }) => Record<string, unknown> };
  };
}

/** The second member is for a literal, and the third for a value whose type is an interface. */
export type Schema =
  | StandardSchema
  | { readonly '~standard'?: never; readonly [keyword: string]: unknown }
  | (object & { readonly '~standard'?: never; readonly type?: unknown });

/** Plain JSON Schema gives `unknown`. */
export type Infer<Given> = Given extends StandardSchema
  ? NonNullable<Given['~standard']['types']>['output']
  : Given extends undefined
    ? undefined
    : unknown;

/**
 * Gives a plain JSON Schema the type that you name. Or pairs it with a `validator` that cannot describe itself, as those of
 * zod 3 and `zod/mini` cannot, which then does the checking and gives the type.
 */
export function jsonSchema<Value = unknown>(
  json: object,
  validator?: { readonly '~standard': Validating<Value> },
): StandardSchema<Value> {
  let own: Promise<Validating<Value>['validate']> | undefined;
  const validate = async (value: unknown) => {
    if (validator) return validator['~standard'].validate(value);
    own ??= validatorOf<Value>(json);
    return (await own)(value);
  };
  return { '~standard': { validate, jsonSchema: { input: () => ({ ...json }) } } };
}

/** @internal */
export interface ReadSchema {
  json: Record<string, unknown>;
  /** Throws what is wrong with the value, in words that a model can act on. */
  parse(value: unknown): Promise<unknown>;
}

/** @internal */
export function readSchema(schema: Schema): ReadSchema {
  if (!schema?.['~standard'] && (!schema || Object.getPrototypeOf(schema) !== Object.prototype))
    throw new ReinsError('A schema must be a Standard Schema, such as one from zod, or a plain JSON Schema.');
  const standard = schema['~standard'] ?? jsonSchema(schema)['~standard'];
  if (!standard.jsonSchema)
    throw new ReinsError(
      'This schema cannot describe itself as JSON Schema. Use zod 4.2 or later, or pass jsonSchema(itsJsonSchema, schema).',
    );
  return {
    json: standard.jsonSchema.input({ target: 'draft-2020-12' }),
    async parse(value) {
      const checked = await standard.validate(value);
      if (checked.issues) throw new Error(checked.issues.map(describe).join('; '));
      return checked.value;
    },
  };
}

function describe({ path = [], message }: Issue): string {
  const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  return place ? `${place}: ${message}` : message;
}

async function validatorOf<Value>({ $schema, ...json }: { $schema?: unknown }): Promise<Validating<Value>['validate']> {
  const Ajv = /draft-0/.test(String($schema)) ? (await import('ajv')).Ajv : (await import('ajv/dist/2020')).Ajv2020;
  const check = new Ajv({ strict: false, allErrors: true, validateFormats: false }).compile<Value>(json);
  return (value) => {
    if (check(value)) return { value };
    const issues = (check.errors ?? []).map(({ instancePath, message, params }) => ({
      path: instancePath.split('/').slice(1),
      message: `${message} ${JSON.stringify(params)}`,
    }));
    return { issues };
  };
}
