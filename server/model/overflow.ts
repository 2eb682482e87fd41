// Few providers have a code for a request that is too large, so it is known by their words.

const wordings = [
  /context[ _](?:length|size|window)/i, // OpenAI, OpenRouter, Mistral, llama.cpp, LM Studio
  /(?:prompt|input) (?:is )?too long/i, // Anthropic, Bedrock, Ollama
  /too many tokens|maximum number of tokens/i, // Gemini
  /max_model_len|maximum (?:model|prompt|allowed input) length/i, // vLLM, xAI
  /reduce the length of the messages/i, // Groq
  /prompt token count of \d+ exceeds|exceed(?:s|ed model) token limit/i, // Copilot, Kimi
  /range of input length/i, // Qwen
];

const sizes = [
  /(?:maximum (?:context|prompt|model|allowed input) length (?:is|of)|max_model_len|context length of only) (\d+)/,
  /(?:tokens >|too large for model with) (\d+) maximum/,
  /(?:tokens allowed \(|exceeds the limit of |\(TPM\): Limit )(\d+)/,
];

export const tellsOfOverflow = (message: string) => wordings.some((wording) => wording.test(message));

export const contextWindowIn = (message: string) =>
  sizes.map((size) => Number(size.exec(message)?.[1])).find((tokens) => tokens > 0);
