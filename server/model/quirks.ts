/** Rules of some Chat Completions servers, which others would refuse. To follow one costs the user nothing. */
export const quirks = {
  // Mistral, which reports usage unasked.
  noStreamOptions: /stream_options/,
  // Mistral, and its models' templates on other servers.
  noUserAfterTool: /role 'user' after role 'tool'|roles must alternate/,
  // DeepSeek, also of messages for which it did not think, or that another model wrote.
  alwaysReasoning: /reasoning_content\W* in the thinking mode must be passed back/,
};

export type Quirk = keyof typeof quirks;
