import type { LanguageInput } from 'shiki/core';

const small = (name: keyof typeof import('./small-grammars')) => async () => (await import('./small-grammars'))[name];

/** Each is fetched when a code block first names it. */
const grammars: Record<string, () => Promise<LanguageInput>> = {
  typescript: () => import('shiki/langs/typescript.mjs'),
  tsx: () => import('shiki/langs/tsx.mjs'),
  javascript: () => import('shiki/langs/javascript.mjs'),
  jsx: () => import('shiki/langs/jsx.mjs'),
  json: () => import('shiki/langs/json.mjs'),
  jsonc: small('jsonc'),
  python: () => import('shiki/langs/python.mjs'),
  shellscript: () => import('shiki/langs/shellscript.mjs'),
  powershell: small('powershell'),
  rust: () => import('shiki/langs/rust.mjs'),
  go: () => import('shiki/langs/go.mjs'),
  java: () => import('shiki/langs/java.mjs'),
  kotlin: small('kotlin'),
  swift: () => import('shiki/langs/swift.mjs'),
  c: () => import('shiki/langs/c.mjs'),
  cpp: () => import('shiki/langs/cpp.mjs'),
  csharp: () => import('shiki/langs/csharp.mjs'),
  ruby: () => import('shiki/langs/ruby.mjs'),
  php: () => import('shiki/langs/php.mjs'),
  lua: () => import('shiki/langs/lua.mjs'),
  dart: small('dart'),
  scala: small('scala'),
  elixir: () => import('shiki/langs/elixir.mjs'),
  haskell: small('haskell'),
  zig: small('zig'),
  r: () => import('shiki/langs/r.mjs'),
  sql: () => import('shiki/langs/sql.mjs'),
  html: () => import('shiki/langs/html.mjs'),
  xml: () => import('shiki/langs/xml.mjs'),
  css: () => import('shiki/langs/css.mjs'),
  scss: () => import('shiki/langs/scss.mjs'),
  yaml: () => import('shiki/langs/yaml.mjs'),
  toml: small('toml'),
  ini: small('ini'),
  markdown: () => import('shiki/langs/markdown.mjs'),
  diff: small('diff'),
  docker: small('docker'),
  make: small('make'),
  graphql: () => import('shiki/langs/graphql.mjs'),
  proto: small('proto'),
};

const aliases: Record<string, string> = {
  typescript: 'ts mts cts',
  javascript: 'js mjs cjs',
  jsonc: 'json5 jsonl',
  python: 'py',
  shellscript: 'sh bash zsh shell console',
  powershell: 'ps1 pwsh',
  rust: 'rs',
  go: 'golang',
  kotlin: 'kt',
  c: 'h',
  cpp: 'c++ cc hpp',
  csharp: 'cs c#',
  ruby: 'rb',
  elixir: 'ex',
  haskell: 'hs',
  html: 'vue svelte',
  xml: 'svg',
  yaml: 'yml',
  markdown: 'md',
  diff: 'patch',
  docker: 'dockerfile',
  make: 'makefile',
  proto: 'protobuf',
};

export function findGrammar(language: string) {
  const wanted = language.toLowerCase();
  const [name, load] =
    Object.entries(grammars).find(([name]) => name === wanted || aliases[name]?.split(' ').includes(wanted)) ?? [];
  return name && load ? { name, load } : undefined;
}
