import type { Setting } from './secret-values';

export const isEnvFile = (name: string) =>
  /^\.env(?:rc$|$|[._-])|\.env$|^\.dev\.vars$/.test(name) &&
  !/(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults|schema)(?:$|[._-])|\.(?:[cm]?[jt]s|md)$/i.test(name);

/** A line that is commented out counts too: people keep their other keys that way. */
const assignment =
  /^[ \t]*(?:#+[ \t]*)?(?:export[ \t]+)?(([A-Za-z_][\w.-]*)(?:[ \t]*=|:(?= ))[ \t]*)(?:(["'`])((?:\\[\s\S]|(?!\3)[^\\])*)\3(?=[ \t]*(?:#|;|$))|(.*))/gm;

/** Node's own parser gives only the last value of a name, and not as it is written. Loaders differ, so each reading counts. */
export function parseEnvFile(text: string): Setting[] {
  return [...text.matchAll(assignment)].flatMap(([, start = '', name = '', quote = '', quoted, bare = '']) => {
    const written = quoted ?? bare.replace(/(?:^|\s)#.*/, '').trim();
    const loaded = quote ? written.replace(/\\(["'`\\$])/g, '$1') : written.replace(/#.*/, '');
    return [...new Set([written, loaded])].map((value) => ({ name, value, lead: start + quote }));
  });
}
