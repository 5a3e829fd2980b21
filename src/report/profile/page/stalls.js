// Finds the stretches of time that stand out: long pauses, and long stays of a thread in a method
// that it is seldom in, or that it otherwise leaves quickly.
import {APPLICATION, owners} from './activity.js';
import {STATES, calls, events, facts, frameTable, pauses, period, stacks, strings, threads} from './data.js';
import {counted, withoutPackage} from './format.js';

/**
 * `name` is that of the method, if there is one.
 * @typedef {{from: number, to: number, what: string, name: number, threads: Set<number>,
 *   score: number}} Stall
 */

const SHORTEST_STALL = Math.max(0.15, 2.5 * period);
const SHORTEST_PAUSE = 0.05;
const SHORTEST_GAP = Math.max(0.05, 5 * period);
/** Samples are looked at no more often than this. */
const STALL_RESOLUTION = 0.01;
const SELDOM = 0.2;
/** By chance, the longest of n stays is about ln(n) times their mean. This is added as a margin. */
const CHANCE_MARGIN = 6;
const MOSTLY = 0.8;
const PHASED = 0.3;
const STALLS_SHOWN = 4;
const OFF_CPU = 0;

/** What a thread is in: its Java methods from the root, and then a negative key for its state.
 * @param {number} event */
function placesAt(event) {
  const places = [];
  for (let call = stacks.top[events.stack[event]]; call; call = calls.caller[call]) {
    const {name, native} = frameTable[calls.frame[call]];
    if (!native) places.push(name);
  }
  const state = events.state[event];
  if (places.length && state) places.unshift(-(places[0] * STATES.length + state));
  return [...new Set(places.reverse())]; // a method that recurses is one stay
}

/** @typedef {{place: number, from: number, to: number, depth: number}} Stay */

/** @param {Stay} stay @param {Stay[]} others of the same thread */
function describeStay({place, from, to}, others) {
  if (place === OFF_CPU) return {name: 0, what: 'off the CPU'};
  const name = place < 0 ? Math.floor(-place / STATES.length) : place;
  const rest = others.find((other) =>
    other.place < 0 && Math.min(to, other.to) - Math.max(from, other.from) > MOSTLY * (to - from));
  const state = rest ? `${STATES[-rest.place % STATES.length]} ` : '';
  return {name, what: `${state}in ${withoutPackage(strings[name])}`};
}

class Stays {
  /** @param {number} time of the thread's first event */
  constructor(time) {
    this.first = time;
    this.last = time;
    this.looked = -Infinity;
    this.unseen = 0; // time whose samples were lost, and which is no evidence of a stay
    /** @type {{place: number, from: number, unseen: number}[]} */
    this.open = [];
    /** @type {Map<number, {count: number, time: number}>} */
    this.sums = new Map();
    /** @type {Stay[]} */
    this.long = [];
  }

  /** @param {number[]} places @param {number} time */
  moveTo(places, time) {
    let depth = 0;
    while (depth < places.length && this.open[depth]?.place === places[depth]) depth++;
    this.open.splice(depth).forEach(({place, from, unseen}, i) => {
      const sum = this.sums.get(place) ?? {count: 0, time: 0};
      if (!sum.count++) this.sums.set(place, sum);
      sum.time += time - from;
      if (time - from - (this.unseen - unseen) < SHORTEST_STALL) return;
      this.long.push({place, from, to: time, depth: depth + i});
    });
    for (const place of places.slice(depth)) this.open.push({place, from: time, unseen: this.unseen});
  }

  /** @param {number} event */
  add(event) {
    const time = events.time[event];
    const gap = time - this.last - (events.span[event] ? 0 : (events.weight[event] - 1) * period);
    if (gap > SHORTEST_GAP && facts.mode === 'cpu') this.moveTo([OFF_CPU], this.last);
    else if (gap > SHORTEST_GAP) this.unseen += gap;
    this.last = Math.max(this.last, time + (events.span[event] || period));
    if (stacks.reason[events.stack[event]]) return;
    if (time < this.looked + (events.span[event] ? 0 : STALL_RESOLUTION)) return;
    this.looked = time;
    this.moveTo(placesAt(event), time);
  }

  /** Whether long stays are the rule, as in a compiler. Then only a wait can stand out. */
  worksInPhases() {
    const life = this.last - this.first;
    let [covered, until] = [0, 0];
    for (const {place, from, to} of this.long.toSorted((a, b) => a.from - b.from)) {
      if (place <= OFF_CPU || to <= until || (this.sums.get(place)?.time ?? 0) > life / 2) continue;
      covered += to - Math.max(from, until);
      until = to;
    }
    return covered > PHASED * life;
  }

  /** @param {number} thread @returns {Stall[]} */
  stalls(thread) {
    this.moveTo([], this.last);
    const seldom = SELDOM * (this.last - this.first);
    const stays = this.worksInPhases() ? this.long.filter(({place}) => place <= OFF_CPU) : this.long;
    return stays.flatMap((stay) => {
      const {place, from, to, depth} = stay;
      const {count, time} = this.sums.get(place) ?? {count: 1, time: 0};
      const length = to - from;
      const usual = count > 1 ? (time - length) / (count - 1) : Infinity;
      const isRare = time <= seldom && length > time / 10;
      if (!isRare && (length > seldom || length < usual * (Math.log(count) + CHANCE_MARGIN))) return [];
      // Of the methods of one stall, the rarest names it best, and then the outermost.
      const score = length * (1 + length / time) * (1 - depth / 1e4);
      return [{from, to, ...describeStay(stay, stays), threads: new Set([thread]), score}];
    });
  }
}

function threadStalls() {
  /** @type {Map<number, Stays>} */
  const byThread = new Map();
  for (let event = 0; period && event < facts.profile.eventEnd; event++) {
    if (owners[events.stack[event]] !== APPLICATION) continue;
    const stays = byThread.get(events.thread[event]) ?? new Stays(events.time[event]);
    byThread.set(events.thread[event], stays);
    stays.add(event);
  }
  return [...byThread].flatMap(([thread, stays]) => stays.stalls(thread));
}

/** A pause comes before the stalls that it causes. @returns {Stall[]} */
const pauseStalls = () => pauses.filter(({span, count}) => span / count >= SHORTEST_PAUSE).map(
  ({time, span, isCollection}) => ({
    from: time, to: time + span, what: isCollection ? 'in a GC pause' : 'at a safepoint', name: 0,
    threads: new Set(), score: span * (isCollection ? 4 : 3),
  }));

/** The few that stand out most, in order of time. Of those that overlap, the first speaks for all. */
export function findStalls() {
  /** @type {Stall[]} */
  const kept = [];
  for (const stall of [...pauseStalls(), ...threadStalls()].sort((a, b) => b.score - a.score)) {
    const same = kept.find(({from, to}) => stall.from < to && from < stall.to);
    if (!same && kept.length < STALLS_SHOWN) kept.push(stall);
    if (same?.what === stall.what) stall.threads.forEach((each) => same.threads.add(each));
  }
  return kept.sort((a, b) => a.from - b.from);
}

/** @param {Stall} stall */
export function whoStalled(stall) {
  const [first] = stall.threads;
  if (stall.threads.size > 1) return counted(stall.threads.size, 'thread');
  return first ? threads[first].name : 'JVM';
}
