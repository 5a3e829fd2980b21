// Describes a box, for the tooltip and for the bar that shows the selected one.
import {changeOfShare, shadeMix, shades} from './colors.js';
import {calls, facts, frameTable, strings} from './data.js';
import {element} from './dom.js';
import {chosenStacks, isFiltered} from './filter.js';
import {amount, percent, points} from './format.js';
import {selectedBox, wholeWeight, zoomedBox} from './scene.js';
import {STARTUP_NAME} from './shape.js';
import {view} from './view.js';

/** @typedef {import('./tree.js').Box} Box */

/** @param {number} weight */
export const describeWeight = (weight) =>
  `${amount(weight)}, ${percent(weight, wholeWeight())} of ${isFiltered() ? 'the selection' : 'all'}`;

/** @param {Box} box */
function describeChange({total, base}) {
  const whole = chosenStacks();
  return `${points(changeOfShare(total, base))} points: from ${percent(base, whole.base)} ` +
    `(${amount(base)}) to ${percent(total, whole.total)} (${amount(total)})`;
}

/** @param {Box} box */
function describeCode(box) {
  /** @type {Map<number, number>} */
  const positions = new Map();
  let approximate = 0;
  let isFrame = false;
  box.eachPart((place, _stack, weight) => {
    if (place <= 0) return;
    const frame = frameTable[calls.frame[place]];
    isFrame = true;
    if (frame.position) positions.set(frame.position, (positions.get(frame.position) ?? 0) + weight);
    if (frame.approximate) approximate += weight;
  });
  if (!isFrame) return [];
  const mix = shadeMix(box).map((weight, shade) => ({weight, name: shades[shade].name}))
    .filter(({weight}) => weight).sort((a, b) => b.weight - a.weight);
  const lines = [mix.map(({weight, name}) =>
    (mix.length > 1 ? `${name} ${percent(weight, box.size)}` : name)).join(', ')];
  if (positions.size) {
    const [position, weight] = [...positions].reduce((a, b) => (b[1] > a[1] ? b : a));
    lines.push(strings[position] + (weight < box.size ? ` (${percent(weight, box.size)} of it)` : ''));
  }
  if (approximate) lines.push(`Approximate in ${amount(approximate)}: the frame or its line is inferred`);
  return lines;
}

/** The first line is the name. @param {Box} box */
export function describeBox(box) {
  const zoomed = zoomedBox();
  let weight = describeWeight(box.size);
  if (zoomed.parent && box.depth > zoomed.depth) {
    weight += `, ${percent(box.size, zoomed.size)} of the zoomed frame`;
  }
  const lines = [strings[box.name], weight];
  if (facts.base) lines.push(describeChange(box));
  const own = box.children.reduce((left, child) => left - child.size, box.size);
  if (own && !box.tree.reversed) {
    lines.push(`${amount(own)} in its own code${view.native ? '' : ' or in hidden frames'}`);
  }
  if (box.name === STARTUP_NAME) return [...lines, 'The native frames that start a thread, folded'];
  return box.parent ? [...lines, ...describeCode(box)] : lines;
}

export function showDetails() {
  const [name, ...rest] = describeBox(selectedBox());
  element('name').textContent = name;
  element('numbers').textContent = rest.join(' · ');
}

/** @param {string} id of the button @param {string} text */
function copy(id, text) {
  // The newer navigator.clipboard is missing from a page that is served over plain HTTP.
  addEventListener('copy', (event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  }, {once: true});
  element(id).classList.toggle('done', document.execCommand('copy'));
  setTimeout(() => element(id).classList.remove('done'), 1200);
}

export const copyName = (box = selectedBox()) => copy('copy-name', strings[box.name]);

/** Innermost first, as in a stack trace. */
export function copyStack(box = selectedBox()) {
  const names = box.chain().map(({name}) => strings[name]);
  copy('copy-stack', (box.tree.reversed ? names : names.reverse()).join('\n'));
}
