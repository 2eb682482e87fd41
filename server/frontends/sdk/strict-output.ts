// The server asks for strict structured output, which takes only a part of JSON Schema: an object at the root, closed
// objects whose fields are all required, and few keywords. A schema is fitted to that, and the answer is fitted back.
import { ReinsError } from './errors';

interface Node {
  [keyword: string]: unknown;
  $ref?: string;
  type?: string | string[];
  description?: string;
  properties?: Record<string, Node>;
  required?: string[];
  additionalProperties?: Node | boolean;
  propertyNames?: Node;
  items?: Node | Node[];
  prefixItems?: Node[];
  anyOf?: Node[];
  oneOf?: Node[];
  allOf?: Node[];
  enum?: unknown[];
}

const enforced = 'type enum const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems';
const notAlwaysEnforced = 'format pattern minLength maxLength uniqueItems minProperties maxProperties default';
const knownFormat = /^(?:date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;

const pick = (node: Node, keywords: string): Node =>
  Object.fromEntries(keywords.split(' ').flatMap((keyword) => (keyword in node ? [[keyword, node[keyword]]] : [])));
const variantsOf = (node: Node) => node.anyOf ?? node.oneOf;
const tupleOf = (node: Node) => node.prefixItems ?? (Array.isArray(node.items) ? node.items : undefined);
const restOf = ({ items }: Node) => (items && !Array.isArray(items) ? items : undefined);
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const closed = (properties: Record<string, Node>): Node => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

/** A record has no fixed keys, so it travels as a list of these. */
function entryOf({ type, properties, additionalProperties: value = true, propertyNames }: Node): Node | undefined {
  if (![type].flat().includes('object') || properties || !value) return undefined;
  return closed({ key: { type: 'string', ...propertyNames }, value: value === true ? {} : value });
}

/** What a provider cannot enforce is told to the model in the description. */
function constraintsOf(node: Node): Node {
  const { format, pattern, ...told } = pick(node, notAlwaysEnforced);
  const kept = pick(node, enforced);
  if (knownFormat.test(String(format))) kept.format = format;
  else {
    told.format = format;
    // Look-arounds and back-references are beyond the providers' grammars.
    if (pattern) (/\(\?<?[=!]|\\[1-9]/.test(String(pattern)) ? told : kept).pattern = pattern;
  }
  const description = [node.description, JSON.stringify(told)].filter((part) => part && part !== '{}').join(' ');
  return description ? { ...kept, description } : kept;
}

export class StrictOutput {
  readonly schema: Node;
  readonly #definitions: Record<string, Node> = {};
  readonly #names = new Map<string, string>();
  readonly #isWrapped: boolean;

  constructor(private readonly root: Node) {
    const top = this.#resolve(root);
    this.#isWrapped = top.type !== 'object' || !top.properties;
    const fitted = this.#fit(top, 'output');
    this.schema = this.#isWrapped ? closed({ value: fitted }) : fitted;
    if (this.#names.size > 0) this.schema.$defs = this.#definitions;
  }

  /** The answer's value, in the shape of the schema that was given. Throws if it is not JSON. */
  read(text: string): unknown {
    // A provider that does not enforce the format lets the model add a fence.
    const answer = JSON.parse(text.trim().replace(/^```\w*\s(.*)```$/s, '$1'));
    return this.#restore(this.#isWrapped ? answer?.value : answer, this.root);
  }

  #fit(node: Node, place: string): Node {
    if (node.$ref) return { $ref: `#/$defs/${this.#define(node.$ref, place)}` };
    if (node.allOf?.length === 1) return this.#fit(node.allOf[0] as Node, place);
    const [variants, entry] = [variantsOf(node), entryOf(node)];
    const refuse = (what: string) => new ReinsError(`A model cannot be held to this schema: ${place} ${what}.`);
    if (node.allOf || (variants && node.properties)) throw refuse('is an intersection. Write it as one object');
    if (!variants && !node.type && !node.enum && !node.properties && !('const' in node))
      throw refuse('can be anything. Give it a type');

    const fitted = constraintsOf(node);
    if (variants) {
      const { type: _, ...rest } = fitted;
      return { ...rest, anyOf: variants.map((variant) => this.#fit(variant, place)) };
    }
    if (entry) {
      const type = Array.isArray(node.type) ? node.type.map((each) => each.replace('object', 'array')) : 'array';
      return { ...fitted, type, items: this.#fit(entry, `${place}[]`) };
    }
    const types = [node.type].flat();
    if (node.properties || types.includes('object')) return { ...closed(this.#fitFields(node, place)), ...fitted };
    if (!types.includes('array')) return fitted;
    const tuple = tupleOf(node);
    const items = tuple ? { anyOf: [...tuple, restOf(node) ?? []].flat() } : (restOf(node) ?? {});
    return { ...fitted, items: this.#fit(items, `${place}[]`) };
  }

  /** Null stands for a field that is left out. */
  #fitFields({ properties = {}, required = [] }: Node, place: string): Record<string, Node> {
    const fitField = (name: string, field: Node) => {
      const fitted = this.#fit(field, `${place}.${name}`);
      return required.includes(name) || this.#fits(null, field) ? fitted : { anyOf: [fitted, { type: 'null' }] };
    };
    return Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, fitField(name, field)]));
  }

  #define($ref: string, place: string): string {
    const known = this.#names.get($ref);
    if (known) return known;
    const name = `shape${this.#names.size + 1}`;
    this.#names.set($ref, name);
    this.#definitions[name] = this.#fit(this.#resolve({ $ref }), place);
    return name;
  }

  #resolve(node: Node): Node {
    if (node.allOf?.length === 1) return this.#resolve(node.allOf[0] as Node);
    if (!node.$ref) return node;
    const [start, ...steps] = decodeURIComponent(node.$ref).split('/');
    const target = steps.reduce<Node | undefined>(
      (parent, step) => parent?.[step.replaceAll('~1', '/').replaceAll('~0', '~')] as Node | undefined,
      start === '#' ? this.root : undefined,
    );
    if (!target) throw new ReinsError(`The output schema refers to ${node.$ref}, which is not in it.`);
    return this.#resolve(target);
  }

  /** Whether a part of an answer has this shape. It only tells a union's variants apart: the user's schema does the checking. */
  #fits(value: unknown, given: Node): boolean {
    const node = this.#resolve(given);
    const [variants, entry] = [variantsOf(node), entryOf(node)];
    if (variants) return variants.some((variant) => this.#fits(value, variant));
    if ('const' in node || node.enum) return (node.enum ?? [node.const]).includes(value);
    const types = [node.type ?? 'object'].flat().map((type) => type.replace('integer', 'number'));
    if (Array.isArray(value))
      return (
        (entry !== undefined || types.includes('array')) &&
        value.every((each, index) => this.#fits(each, entry ?? tupleOf(node)?.[index] ?? restOf(node) ?? {}))
      );
    if (!isObject(value)) return types.includes(value === null ? 'null' : typeof value);
    const { properties = {}, required = [] } = node;
    // Plain values first: a tag then rules out a variant before its whole tree is compared.
    const fields = Object.entries(value).sort(([, a], [, b]) => +(typeof a === 'object') - +(typeof b === 'object'));
    const fieldFits = ([name, field]: [string, unknown]) =>
      Object.hasOwn(properties, name) &&
      ((field === null && !required.includes(name)) || this.#fits(field, properties[name] as Node));
    return types.includes('object') && required.every((name) => name in value) && fields.every(fieldFits);
  }

  #restore(value: unknown, given: Node | undefined): unknown {
    if (!given || typeof value !== 'object' || value === null) return value;
    const node = this.#resolve(given);
    const [variants, entry] = [variantsOf(node), entryOf(node)];
    if (variants)
      return this.#restore(
        value,
        variants.find((variant) => this.#fits(value, variant)),
      );
    if (Array.isArray(value)) {
      const items = value.map((each, index) => this.#restore(each, entry ?? tupleOf(node)?.[index] ?? restOf(node)));
      const isRecord = entry && items.every(isObject);
      return isRecord ? Object.fromEntries(items.map(({ key, value }) => [key, value])) : items;
    }
    const { properties = {}, required = [] } = node;
    return Object.fromEntries(
      Object.entries(value).flatMap(([name, field]) => {
        const shape = properties[name];
        const isLeftOut = field === null && shape && !required.includes(name) && !this.#fits(null, shape);
        return isLeftOut ? [] : [[name, this.#restore(field, shape)]];
      }),
    );
  }
}
