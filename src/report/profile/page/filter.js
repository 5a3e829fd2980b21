// Sums up the events of the chosen time, threads and state.
import {STATES, events, facts, stackCount} from './data.js';
import {chosenThreads} from './threads.js';
import {derived, parseRange, view} from './view.js';

/** Calls `visit` with each event that passes, and the part of its weight that does.
 * The time applies to the profile alone, since a base has a time of its own.
 * @param {(event: number, weight: number) => void} visit */
export function eachChosenEvent(visit, range = parseRange(view.time)) {
  const chosen = chosenThreads();
  const state = STATES.indexOf(view.state);
  for (let i = 0; i < events.count; i++) {
    if (!chosen[events.thread[i]] || (state >= 0 && events.state[i] !== state)) continue;
    let weight = events.weight[i];
    if (range && i < facts.profile.eventEnd) {
      weight = weightBefore(i, range.to) - weightBefore(i, range.from);
    }
    if (weight) visit(i, weight);
  }
}

/** Rounding up puts the first of several samples at the start, and makes the parts add up.
 * @param {number} event @param {number} time */
function weightBefore(event, time) {
  const passed = time - events.time[event];
  if (passed <= 0) return 0;
  const weight = events.weight[event];
  return passed >= events.span[event] ? weight : Math.ceil(weight * passed / events.span[event]);
}

export const isFiltered = () => Boolean(parseRange(view.time) || view.thread || view.state);

/** Each stack's weight, and the sums for the profile and its base. */
export const chosenStacks = derived(() => [view.time, view.thread, view.state], () => {
  const chosen = {weights: new Float64Array(stackCount), total: 0, base: 0};
  eachChosenEvent((event, weight) => {
    chosen.weights[events.stack[event]] += weight;
    if (event < facts.profile.eventEnd) chosen.total += weight;
    else chosen.base += weight;
  });
  return chosen;
});
