// Sorts the chosen threads into the lanes of the time axis, and their events into its columns.
import {ACTIVITIES, APPLICATION, activities, owners} from './activity.js';
import {STATES, duration, events, facts, period, threads} from './data.js';
import {eachChosenEvent} from './filter.js';
import {counted} from './format.js';
import {currentSearch} from './search.js';
import {chosenThreads, pools, sampledThreads} from './threads.js';

/** @typedef {{label: string, filter: string, members: number[], interest: number}} Lane */

/** Lanes show states where there are several, and otherwise activities. */
export const hasStates = duration > 0 &&
  new Set(events.state.subarray(0, facts.profile.eventEnd)).size + Number(facts.mode === 'wall') > 1;
export const LANE_KINDS = hasStates ? STATES : ACTIVITIES;

/** A thread that rests throughout has one event, and the VM's own rests are of no interest. */
const interests = new Float64Array(threads.length);
for (let event = 0; event < facts.profile.eventEnd; event++) {
  interests[events.thread[event]] += owners[events.stack[event]] === APPLICATION ? 4
    : Number(!events.state[event]) / (hasStates ? 4 : 1);
}

/** @param {number[]} chosen @param {(thread: number) => string} nameOf */
function groupThreads(chosen, nameOf) {
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  for (const thread of chosen) {
    const pid = /, pid (\d+)/.exec(threads[thread].jvm)?.[1];
    const label = nameOf(thread) + (pid ? ` in ${pid}` : '');
    const filter = pid ? `pid ${pid}*${nameOf(thread)}` : nameOf(thread);
    const lane = lanes.get(label) ?? {label, filter, members: [], interest: 0};
    lanes.set(label, lane);
    lane.members.push(thread);
    lane.interest += interests[thread];
  }
  return [...lanes.values()].sort((a, b) => b.interest - a.interest);
}

/** A lane for each pool, or for each thread if there is only one pool. @param {number} most */
export function chooseLanes(most) {
  const chosen = sampledThreads.filter((thread) => chosenThreads()[thread]);
  let lanes = groupThreads(chosen, (thread) => pools[thread]);
  if (lanes.length === 1) lanes = groupThreads(chosen, (thread) => threads[thread].name);
  for (const lane of lanes) if (lane.members.length > 1) lane.label += ` (${lane.members.length})`;
  if (lanes.length <= most) return lanes;
  const members = lanes.splice(most - 1).flatMap((lane) => lane.members);
  return [...lanes, {label: counted(members.length, 'other thread'), filter: '', members, interest: 0}];
}

/** For each lane, a row of cells for each kind, and a last row for the matches of the search.
 * @param {Lane[]} lanes @param {{from: number, to: number}} axis @param {number} columns */
export function fillLanes(lanes, {from, to}, columns) {
  const grids = lanes.map(() => [...LANE_KINDS, 'matches'].map(() => new Float64Array(columns)));
  const gridOf = new Map(lanes.flatMap(({members}, i) => members.map((thread) => [thread, grids[i]])));
  const scale = columns / (to - from);
  const {found} = currentSearch();
  eachChosenEvent((event, weight) => {
    const grid = gridOf.get(events.thread[event]);
    if (!grid || event >= facts.profile.eventEnd) return;
    const stack = events.stack[event];
    const cells = grid[hasStates ? events.state[event] : activities[stack]];
    // Samples without a span stand for the time that led up to them.
    const lead = events.span[event] ? 0 : period * weight;
    const left = (events.time[event] - lead - from) * scale;
    const width = (events.span[event] + lead) * scale || 1e-6;
    for (let i = Math.max(0, Math.floor(left)); i < Math.min(columns, left + width); i++) {
      const part = weight * (Math.min(i + 1, left + width) - Math.max(i, left)) / width;
      cells[i] += part;
      if (found?.stacks[stack]) grid[LANE_KINDS.length][i] += part;
    }
  }, null);
  return grids;
}
