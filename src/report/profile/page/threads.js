// Pools of threads, and the filter by thread.
import {events, facts, threads} from './data.js';
import {naturalOrder} from './format.js';
import {derived, view} from './view.js';

/** The threads that have events in the profile itself, in natural order. */
export const sampledThreads = [...new Set(events.thread.subarray(0, facts.profile.eventEnd))]
  .sort((a, b) => naturalOrder(threads[a].name, threads[b].name));

/** Threads whose names differ only in their last number are a pool, such as worker-*. */
function findPools() {
  const patterns = threads.map(({name}) => name.replace(/\d+(\D*)$/, '*$1'));
  /** @type {Map<string, Set<string>>} */
  const members = new Map();
  threads.forEach(({name}, i) =>
    members.set(patterns[i], (members.get(patterns[i]) ?? new Set()).add(name)));
  return patterns.map((pattern, i) => (members.get(pattern)?.size === 1 ? threads[i].name : pattern));
}

/** For each thread, the name of its pool, or else its own. */
export const pools = findPools();

/** @param {string} name @param {string[]} parts */
function hasInOrder(name, parts) {
  let at = 0;
  return parts.every((part) => {
    const found = name.indexOf(part, at);
    at = found + part.length;
    return found >= 0;
  });
}

/** For each thread, whether it passes. A whole name or a tid wins over a part of a name. */
export const chosenThreads = derived(() => [view.thread], () => {
  const query = view.thread;
  const exact = threads.map(({name, tid}, i) => [name, pools[i], String(tid)].includes(query));
  if (exact.includes(true)) return exact;
  const parts = query.toLowerCase().split('*');
  return threads.map(({name, jvm}) => hasInOrder(`${jvm} ${name}`.toLowerCase(), parts));
});
