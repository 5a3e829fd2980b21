// Reads what page_data.c wrote. A base profile's stacks and events follow the profile's own.
import {element} from './dom.js';

/**
 * @typedef {{stackEnd: number, eventEnd: number, ticks: number}} Extent
 * @type {{mode: string, unit: string, rate: number, ticksPerSecond: number, startedMs: number,
 *   byThread: boolean, shades: {name: string, color: string}[], profile: Extent, base?: Extent,
 *   pauses: number[][], callCount: number, strings: string[], columns: string[]}}
 */
export const facts = JSON.parse(element('data').textContent ?? '');
export const STATES = ['running', 'in a system call', 'blocked', 'waiting'];

/** All times are in seconds from the start. The duration is 0 if the profile has no times. */
export const duration = facts.profile.ticks / facts.ticksPerSecond;
/** The time that one sample stands for, or 0. */
export const period = facts.unit === 'samples' && facts.rate ? 1 / facts.rate : 0;

export const strings = ['', ...facts.strings];
const stringNumbers = new Map(strings.map((string, number) => [string, number]));

/** @param {string} string */
export function stringNumber(string) {
  if (!stringNumbers.has(string)) stringNumbers.set(string, strings.push(string) - 1);
  return stringNumbers.get(string) ?? 0;
}

class Column {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  /** Records are numbered from 1, so the first here is all zeros. @param {number} width */
  records(width) {
    const records = [Array.from({length: width}, () => 0)];
    while (this.at < this.bytes.length) records.push(records[0].map(() => this.next()));
    return records;
  }
}

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const whole = new ReadableStream({start(stream) { stream.enqueue(packed); stream.close(); }});
  const plain = new Response(whole.pipeThrough(new DecompressionStream('deflate')));
  return new Column(new Uint8Array(await plain.arrayBuffer()));
}

const [frameColumn, threadColumn, stackColumn, callColumn, calleeColumn, ...eventColumns] =
  await Promise.all(facts.columns.map(inflate));

export const frameTable = frameColumn.records(5).map(([name, position, shade, guess, native]) =>
  ({name, position, shade, approximate: guess > 0, native: native > 0}));

export const NO_NAME = '[unnamed]';
/** `jvm` is a title, and is empty unless there are several. */
export const threads = threadColumn.records(3).map(([name, tid, jvm]) =>
  ({name: strings[name] || NO_NAME, tid, jvm: strings[jvm]}));

export const stackCount = (facts.base ?? facts.profile).stackEnd;
/** `top` is a call, and `reason` the name of the root of an incomplete stack. */
export const stacks = {
  top: new Int32Array(stackCount),
  thread: new Int32Array(stackCount),
  reason: new Int32Array(stackCount),
};

function readCalls() {
  const caller = new Int32Array(facts.callCount + 1);
  const frame = new Int32Array(facts.callCount + 1);
  const callees = frameTable.map(() => [0]);
  let count = 0;
  for (let stack = 0; stack < stackCount; stack++) {
    let call = stackColumn.next();
    for (let left = stackColumn.next(); left > 0; left--) {
      const known = callees[frame[call]];
      const rank = callColumn.next() || known.push(calleeColumn.next()) - 1;
      frame[++count] = known[rank];
      caller[count] = call;
      call = count;
    }
    stacks.top[stack] = call;
    stacks.thread[stack] = stackColumn.next();
    stacks.reason[stack] = stackColumn.next();
  }
  return {caller, frame};
}

/** Renumbers the calls so that each is followed by all that it leads to, up to its `end`.
 * @param {{caller: Int32Array, frame: Int32Array}} read */
function inPreorder({caller, frame}) {
  const count = caller.length;
  const place = new Int32Array(count).fill(1); // a call's size, until it has been placed
  for (let call = count - 1; call > 0; call--) place[caller[call]] += place[call];
  const placed = {
    caller: new Int32Array(count), frame: new Int32Array(count), end: new Int32Array(count),
  };
  place[0] = 0;
  placed.end[0] = 1;
  for (let call = 1; call < count; call++) {
    const parent = place[caller[call]];
    const at = placed.end[parent];
    placed.end[parent] += place[call];
    place[call] = at;
    placed.end[at] = at + 1;
    placed.caller[at] = parent;
    placed.frame[at] = frame[call];
  }
  stacks.top = stacks.top.map((call) => place[call]);
  return placed;
}

/** A call is a frame under one chain of callers. Call 0 stands below all the others. */
export const calls = inPreorder(readCalls());

function readEvents() {
  const count = (facts.base ?? facts.profile).eventEnd;
  const [times, spans, stackCodes, threadNumbers, states, weights] = eventColumns;
  const read = {
    count, time: new Float64Array(count), span: new Float64Array(count),
    stack: new Int32Array(count), thread: new Int32Array(count), state: new Uint8Array(count),
    weight: new Float64Array(count),
  };
  for (let i = 0, ticks = 0, unseen = 0; i < count; i++) {
    const step = times.next();
    ticks += step % 2 ? (1 - step) / 2 : step / 2;
    read.time[i] = ticks / facts.ticksPerSecond;
    read.span[i] = spans.next() / facts.ticksPerSecond;
    read.stack[i] = (stackCodes.next() || unseen + 1) - 1;
    unseen = Math.max(unseen, read.stack[i] + 1);
    read.thread[i] = threadNumbers.next();
    read.state[i] = states.next();
    read.weight[i] = weights.next();
  }
  return read;
}

/** An event's weight is spread evenly over its span. */
export const events = readEvents();

/** Where several pauses share an entry, `span` is their sum. */
export const pauses = facts.pauses.map(([ticks, micros, count, isCollection, collector, cause]) => ({
  time: ticks / facts.ticksPerSecond, span: micros / 1e6, count, isCollection: isCollection > 0,
  detail: [strings[collector], strings[cause]].filter(Boolean).join(', '),
}));
