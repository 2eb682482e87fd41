import { partsOf } from './history';
import type { ModelRequest } from './model';
import { type Quirk, quirks } from './quirks';

/** The options that a request can do without, and how providers name each as they refuse it. */
const options = [
  { key: 'webSearch', name: 'web search', named: /web_search|external_web_access/ },
  { key: 'summary', name: 'reasoning summaries', named: /reasoning[. ]summar/i },
  { key: 'effort', name: 'this reasoning effort', named: /reasoning[._]effort|\(include\)|support thinking/i },
  {
    key: 'outputSchema',
    name: 'an enforced answer format',
    named: /json_schema.*support|support.*json_schema|response_format type is unavailable/i,
  },
] as const;

const sealedParts = /encrypted[_ ]content|item with id|'reasoning' item|signature/i;
const tooManyTools = /'tools': array too long\D+(\d+)|more than (\d+) tools/;
const toolIndex =
  /(?:tools|function_declarations)[[.](\d+)\]?\.(?:function\.|custom\.)?(?:parameters|input_schema|description)/;

/** These come with a 404 or a 500, which otherwise mean something else. */
export const isMendable = (message: string) => /image input|item with id|roles must alternate/i.test(message);

/** What one model has refused. It would otherwise fail every later request in the same way. */
export class Refusals {
  /** Images to leave out, and outputs to send as if another model had made them. */
  readonly items = new WeakSet<object>();
  readonly quirks = new Set<Quirk>();
  readonly #options = new Set<string>();
  readonly #tools = new Set<string>();
  #mostTools = Number.POSITIVE_INFINITY;

  /** The request without the refused options and tools. */
  trim(request: ModelRequest): ModelRequest {
    const refused = options.filter(({ key }) => this.#options.has(identify(request, key)));
    // Our own tools come first, and the provider's search counts as one.
    const tools = request.tools
      .filter(({ name }) => !this.#tools.has(name))
      .slice(0, this.#mostTools - (request.webSearch ? 1 : 0));
    return { ...request, tools, ...Object.fromEntries(refused.map(({ key }) => [key, undefined])) };
  }

  /** Whether the message names a rule that the refused attempt did not follow. Another thread may have met it meanwhile. */
  learnQuirk(followed: ReadonlySet<Quirk>, message: string): boolean {
    const quirk = (Object.keys(quirks) as Quirk[]).find((each) => !followed.has(each) && quirks[each].test(message));
    if (quirk) this.quirks.add(quirk);
    return quirk !== undefined;
  }

  /** Takes note of the provider's message. Returns what the next attempt goes without, if there is anything to drop. */
  learn(request: ModelRequest, message: string): string | undefined {
    const tools = this.#dropTools(request, message);
    if (tools) return tools;
    const option = options.find(({ key, named }) => request[key] && named.test(message));
    if (option) {
      this.#options.add(identify(request, option.key));
      return option.name;
    }
    // Only the images so far: the fault may lie in one broken file, and not in the model.
    const images = request.history.flatMap(partsOf).filter((part) => part.image_url);
    if (/image|\bvision|multimodal/i.test(message) && this.#drop(images)) return 'the images in this thread';
    // Reasoning is sealed for one account, and the key may have changed.
    const sealed = request.history.filter((item) => item.type === 'reasoning' || 'id' in item || 'chatFields' in item);
    return sealedParts.test(message) && this.#drop(sealed) ? 'its earlier reasoning' : undefined;
  }

  #dropTools({ tools, webSearch }: ModelRequest, message: string): string | undefined {
    const most = Number(tooManyTools.exec(message)?.slice(1).find(Boolean));
    if (most > 0 && tools.length + (webSearch ? 1 : 0) > most) {
      this.#mostTools = most;
      return `the tools past the first ${most}. Choose among an MCP server's with enabled_tools`;
    }
    const named = /schema for function '([\w-]+)'/.exec(message)?.[1];
    const tool = named ? tools.find(({ name }) => name === named) : tools[Number(toolIndex.exec(message)?.[1])];
    // The user cannot mend another's server, and one schema would shut out every tool.
    if (!tool?.name.startsWith('mcp__')) return undefined;
    this.#tools.add(tool.name);
    return `the tool ${tool.name}`;
  }

  #drop(items: object[]): boolean {
    const fresh = items.filter((item) => !this.items.has(item));
    for (const item of fresh) this.items.add(item);
    return fresh.length > 0;
  }
}

/** Another value may be taken. */
const identify = (request: ModelRequest, key: (typeof options)[number]['key']) =>
  `${key} ${JSON.stringify(request[key])}`;
