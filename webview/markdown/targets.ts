/** Web addresses and files. A drive letter is not a scheme, and neither is the name in `main.ts:12`. */
export const openable = /^(?:(?:https?|mailto|file):|[a-z]:[/\\]|[^:]+(?::\d+(?:[:-]\d+)?)?$)/i;

/** A file's name with a folder or a line, as models write it in code: `src/cart.js` or `cart.js:12`. */
export const fileReference = /^(?=.*[/:])(?:[\w.@~-]*\/)*[\w.-]+\.[a-z]\w{0,7}(?::\d+(?:[:-]\d+)?)?$/i;
