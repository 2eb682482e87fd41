import { readdirSync, readFileSync } from 'node:fs';

/** A figure, of which less is better. The target is the least that Codex's may be, as a multiple of ours. */
const figureIn = (unit) => (what, value, target) => ({ what, value, unit, target });
export const [ms, kB, MB] = ['ms', 'kB', 'MB'].map(figureIn);

export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => percentile(values, 0.5);

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** One after the other. Returns the results. */
export async function repeat(count, work) {
  const results = [];
  for (let index = 0; index < count; index++) results.push(await work(index));
  return results;
}

export const medianTime = async (count, work) => median(await repeat(count, (index) => timed(() => work(index))));

/** For a process that may end while it is read. */
function readProc(read, path) {
  try {
    return read(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (error.code !== 'ENOENT' && error.code !== 'ESRCH') throw error;
  }
}

export const childrenOf = (pid) =>
  (readProc(readdirSync, `${pid}/task`) ?? []).flatMap(
    (task) => readProc(readFileSync, `${pid}/task/${task}/children`)?.match(/\d+/g) ?? [],
  );

/** `VmRSS` is what is resident, and `VmHWM` its peak. `Pss` divides shared pages among those who share them. */
export function ownMemory(pid, field) {
  const text = readProc(readFileSync, `${pid}/${field === 'Pss' ? 'smaps_rollup' : 'status'}`);
  return Number(text?.match(new RegExp(`^${field}:\\s*(\\d+)`, 'm'))?.[1] ?? 0) / 1024;
}

/** With that of its descendants. */
export const memory = (pid, field = 'VmRSS') =>
  childrenOf(pid).reduce((sum, child) => sum + memory(child, field), ownMemory(pid, field));
