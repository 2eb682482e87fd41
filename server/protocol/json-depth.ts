import { limits } from './limits';

/** To follow the name of what is refused. */
export const tooDeep = `nested more than ${limits.jsonDepth} levels deep, which is the limit`;

/** `JSON.parse` takes any depth, but `JSON.stringify`, zod and every walk of ours would run out of stack. */
export const isTooDeep = (value: unknown, room: number = limits.jsonDepth): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1)));
