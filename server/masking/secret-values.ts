// Which settings are secrets, and by which texts they can be told without shredding ordinary output.
import { isAbsolute } from 'node:path';
import { entryAt } from '../sandbox/paths';

export interface Setting {
  name: string;
  value: string;
  /** What stands before the value where it is set, such as `NAME="`. */
  lead?: string;
  /** It is a secret whatever its name. */
  isSecret?: boolean;
}

/** A value, to be masked only between `before` and `after`. */
export interface Spelling {
  name: string;
  before: string;
  value: string;
  after: string;
}

const secretName =
  /(?:KEY|SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|AUTHORIZATION)S?(?![A-Z])|(?:^|_)(?:PASS|PAT|AUTH|DSN|SALT|COOKIE)$|_PWD?$/;
/** These are about a secret, or are meant to be seen. */
const harmlessName =
  /PUBLIC_KEY|PUBLISHABLE|_(?:FILE|PATH|DIR|NAME|TYPE|HEADER|PREFIX|TTL|EXPIRY|EXPIRES_IN|ALGORITHM)$/;
const urlPassword = /(?<=:)(\/\/[^\s/@:]*:)([^\s/]+)@/g;
const urlParameter = /[?&;](\w*(?:password|pwd|token|secret|key|sig))=([^\s&;#]+)/gi;

const stockValue =
  /^(?:true|false|yes|no|on|off|null|none|undefined|\d{1,5}|test(?:ing)?|dev(?:elopment)?|local(?:host)?|production|default|example|postgres|mysql|redis|root|admin|guest|user|pass(?:word)?|secret|change_?me|todo|[a-z]{2}-[a-z]+-\d|(.)\1*)$/i;
const standIn = /^(?:your|change|replace|insert|enter)[-_ ]|^<.*>$|^\$(?:\{.*\}|\(.*\)|[A-Z_]+)$|x{8}|\[secret:/i;

/** Such a value turns up in other text by chance. */
const isWeak = (value: string) =>
  value.length < 8 || (value.length < 16 && /^(?:[A-Z]?[a-z_ .-]+|[\d.]+)$/.test(value));

/** `place` is a path that the model needs to see whole, even if a password was named after the project. */
export function spellingsOf({ name, value: given, lead = `${name}=`, isSecret }: Setting, place = ''): Spelling[] {
  const spell = (value: string, before: string, after = ''): Spelling[] => {
    if (!value || stockValue.test(value) || standIn.test(value)) return [];
    if (isWeak(value) || place.includes(value)) return [{ name, before, value, after }];
    const forms = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];
    return [...new Set(forms)].map((form) => ({ name, before: '', value: form, after: '' }));
  };
  const value = given.trim();
  const inUrl = [
    ...[...value.matchAll(urlPassword)].flatMap(([, before = '', password = '']) =>
      [...new Set([password, decoded(password)])].flatMap((form) => spell(form, before, '@')),
    ),
    ...[...value.matchAll(urlParameter)].flatMap(([, key, secret = '']) => spell(secret, `${key}=`)),
  ];
  const words = name.replace(/([a-z])([A-Z])|[.-]/g, '$1_$2').toUpperCase();
  if (!isSecret && (!secretName.test(words) || harmlessName.test(words))) return inUrl;
  if (/^[a-z][\w+.-]*:\/\//i.test(value))
    return inUrl.length > 0 ? inUrl : spell(/^[^/]*\/\/([^/@:]+)@/.exec(value)?.[1] ?? '', '//', '@');
  if (/^(?:~|\.\.?)\//.test(value) || (isAbsolute(value) && entryAt(value))) return [];
  // Line by line, so that a masked file keeps its line numbers.
  const lines = value.split(/\r?\n|(?:\\r)?\\n/).map((line) => line.trim());
  const long = lines.filter((line) => /^\S{16,}$/.test(line));
  if (lines.length > 1 && (long.length > 0 || value.includes('\n')))
    return long.map((line) => ({ name, before: '', value: line, after: '' }));
  const [, scheme = '', credential = value] = /^((?:Bearer|Basic|Token) )(.+)/i.exec(value) ?? [];
  return [...spell(credential, lead + scheme), ...inUrl];
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text).replace(/[\r\n].*/s, '');
  } catch {
    return text;
  }
}
