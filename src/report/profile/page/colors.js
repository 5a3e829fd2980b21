// The colours of boxes: by tier or kind of code, or by change from the base.
import {GC, JIT, hasJava, owners} from './activity.js';
import {calls, facts, frameTable, stacks} from './data.js';
import {chosenStacks} from './filter.js';
import {shareOf} from './format.js';
import {STARTUP_NAME} from './shape.js';

/** @typedef {import('./tree.js').Box} Box */

export const shades = [...facts.shades, {name: 'JIT', color: '#c3a6ea'}, {name: 'GC', color: '#cfa27c'}];
/** @param {string} wanted */
export const shadeNamed = (wanted) => shades.findIndex(({name}) => name === wanted);
const [ROOT_SHADE, INCOMPLETE_SHADE, KERNEL_SHADE, JIT_SHADE, GC_SHADE] =
  ['thread', 'incomplete', 'kernel', 'JIT', 'GC'].map(shadeNamed);

export const MATCH_COLOR = '#f472e0';
export const [GREW_COLOR, SAME_COLOR, SHRANK_COLOR] = ['#f4695c', '#e3e5e9', '#5b9bf0'];

/** @param {number} name @param {number} place @param {number} stack */
export function shadeAt(name, place, stack) {
  if (name === STARTUP_NAME) return ROOT_SHADE;
  if (name === stacks.reason[stack]) return INCOMPLETE_SHADE;
  const frame = place > 0 ? frameTable[calls.frame[place]] : null;
  const isOwners = frame ? frame.native && frame.shade !== KERNEL_SHADE : !hasJava(stack);
  if (isOwners && owners[stack] === JIT) return JIT_SHADE;
  if (isOwners && owners[stack] === GC) return GC_SHADE;
  return frame?.shade ?? ROOT_SHADE;
}

/** A box's weight in each shade. @param {Box} box */
export function shadeMix(box) {
  const mix = shades.map(() => 0);
  if (!box.parent) mix[ROOT_SHADE] = 1;
  else box.eachPart((place, stack, weight) => { mix[shadeAt(box.name, place, stack)] += weight; });
  return mix;
}

/** @param {number[]} mix */
export const commonestShade = (mix) => shades[mix.indexOf(Math.max(...mix))];

/** @param {string} from @param {string} to @param {number} part of the way. Both are #rrggbb. */
export function blend(from, to, part) {
  return `#${[1, 3, 5].map((i) => {
    const [a, b] = [from, to].map((color) => parseInt(color.slice(i, i + 2), 16));
    return Math.round(a + (b - a) * part).toString(16).padStart(2, '0');
  }).join('')}`;
}

/** Shares allow for runs of different length. @param {number} total @param {number} base */
export const changeOfShare = (total, base) =>
  shareOf(total, chosenStacks().total) - shareOf(base, chosenStacks().base);

const CLEAR_CHANGE = 0.02;

/** A change of a few samples is large for a tiny box, but is noise, and so stays pale.
 * @param {Box} box */
function changeColor({total, base}) {
  const change = changeOfShare(total, base);
  const larger = Math.max(changeOfShare(total, 0), -changeOfShare(0, base));
  const strength = shareOf(Math.abs(change), larger) * Math.min(1, Math.abs(change) / CLEAR_CHANGE);
  return blend(SAME_COLOR, change > 0 ? GREW_COLOR : SHRANK_COLOR, Math.sqrt(strength));
}

/** @type {WeakMap<Box, string>} */
const boxColors = new WeakMap();

/** @param {Box} box */
export function colorOf(box) {
  const color = boxColors.get(box) ??
    (facts.base ? changeColor(box) : commonestShade(shadeMix(box)).color);
  boxColors.set(box, color);
  return color;
}
