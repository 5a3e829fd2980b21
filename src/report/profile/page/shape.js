// Which frames of a stack are shown, and which roots stand below them.
import {ACTIVITIES, APPLICATION, hasJava, owners, startsThread} from './activity.js';
import {calls, facts, frameTable, stackCount, stacks, stringNumber, threads} from './data.js';
import {pools} from './threads.js';
import {derived, view} from './view.js';

/** Stacks of one group have the same roots in any view. Each group is known by one of its stacks. */
function findGroups() {
  /** @type {Map<number, number>} */
  const known = new Map();
  return stacks.thread.map((thread, stack) => {
    const kind = 4 * owners[stack] + 2 * Number(hasJava(stack)) + Number(isOfBase(stack));
    const key = (stacks.reason[stack] * threads.length + thread) * 4 * ACTIVITIES.length + kind;
    const first = known.get(key);
    if (first === undefined) known.set(key, stack);
    return first ?? stack;
  });
}

/** @param {number} stack */
export const isOfBase = (stack) => stack >= facts.profile.stackEnd;

export const groups = findGroups();

/** By group and then by top. Sorting plain numbers is many times faster than with a comparison. */
function orderStacks() {
  const byTop = new Float64Array(stackCount).map((_, stack) => stacks.top[stack] * stackCount + stack).sort();
  const next = new Int32Array(stackCount + 1);
  for (const group of groups) next[group + 1]++;
  for (let group = 0; group < stackCount; group++) next[group + 1] += next[group];
  const order = new Int32Array(stackCount);
  for (const key of byTop) order[next[groups[key % stackCount]]++] = key % stackCount;
  return order;
}

/** In this order, the stacks of a group that pass through one call are neighbours. */
export const stackOrder = orderStacks();

export const STARTUP_NAME = stringNumber('[thread start-up]');

/** Tids would keep a profile from matching its base. @param {number} stack */
function rootsOf(stack) {
  const {name, tid, jvm} = threads[stacks.thread[stack]];
  const pool = pools[stacks.thread[stack]];
  const roots = [];
  if (jvm) roots.push(jvm);
  if (view.split === 'pools' || (view.split === 'threads' && pool !== name)) roots.push(pool);
  if (view.split === 'threads') roots.push(tid && !facts.base ? `${name} tid=${tid}` : name);
  if (!view.native && !hasJava(stack) && !stacks.reason[stack]) {
    roots.push(owners[stack] === APPLICATION ? 'native code' : ACTIVITIES[owners[stack]]);
  }
  const names = roots.map((root) => stringNumber(`[${root}]`));
  return stacks.reason[stack] ? [...names, stacks.reason[stack]] : names;
}

const frameNames = Int32Array.from(frameTable, ({name}) => name);

export const currentShape = derived(() => [view.split, view.native, view.startup], () => {
  const folds = !view.startup && Boolean(view.native);
  const shownNames = view.native ? frameNames
    : frameNames.map((name, frame) => (frameTable[frame].native ? 0 : name));
  const roots = new Map();
  groups.forEach((group, stack) => { if (group === stack) roots.set(group, rootsOf(group)); });
  return {
    /** The names below a stack's first frame, from the bottom. @param {number} stack */
    roots: (stack) => /** @type {number[]} */ (roots.get(groups[stack])),
    /** 0 if the call is hidden. @param {number} call */
    nameOf(call) {
      if (folds && startsThread(call)) return calls.caller[call] ? 0 : STARTUP_NAME;
      return shownNames[calls.frame[call]];
    },
  };
});
