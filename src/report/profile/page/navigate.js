// Moves the zoom and the selection.
import {stackCount} from './data.js';
import {boxesInRow, graphWidth} from './graph.js';
import {currentTree, matchedWeight, selectedBox, zoomKey, zoomedBox} from './scene.js';
import {currentSearch} from './search.js';
import {Tree, pathStep} from './tree.js';
import {chosenStacks} from './filter.js';
import {changeView, derived, view} from './view.js';

/** @typedef {import('./tree.js').Box} Box */

const READABLE_WIDTH = 60;

/** @param {Box} box */
export const zoomTo = (box) => changeView({[zoomKey()]: box.path(), at: ''});
/** @param {Box} box */
export const selectBox = (box) => changeView({at: box.path()}, 'amend');

/** Selects it, and zooms as little as it takes to read its name. @param {Box} box */
export function reveal(box) {
  const around = [box.tree.root, ...box.chain()];
  const fits = (/** @type {Box} */ outer) => box.size / outer.size * graphWidth() >= READABLE_WIDTH;
  const zoomed = around.includes(zoomedBox()) && fits(zoomedBox()) ? zoomedBox() : around.find(fits);
  const zoom = (zoomed ?? box).path();
  changeView({[zoomKey()]: zoom, at: box.path()}, zoom === view[zoomKey()] ? 'amend' : 'step');
}

/** @param {Box} box @returns {Box | undefined} */
export const widestChild = (box) => box.children.toSorted((a, b) => b.size - a.size)[0];

/** @param {number} sideways @param {number} outwards from the root */
export function moveSelection(sideways, outwards) {
  const box = selectedBox();
  const row = boxesInRow(box.depth);
  let next = sideways ? row[row.indexOf(box) + sideways] : box.parent;
  if (outwards > 0) next = widestChild(box) ?? null;
  if (!next?.size) return;
  if (boxesInRow(next.depth).includes(next)) selectBox(next);
  else reveal(next);
}

/** The outermost matches, the widest first. @param {Box} root @param {boolean[]} names */
function* matchesUnder(root, names) {
  const queue = [{box: root, weight: matchedWeight(root)}]; // the heaviest last
  for (let next; (next = queue.pop());) {
    if (next.box.parent && names[next.box.name]) {
      yield next.box;
      continue;
    }
    for (const box of next.box.children) {
      const weight = matchedWeight(box);
      if (weight) queue.splice(queue.findLastIndex((each) => each.weight < weight) + 1, 0, {box, weight});
    }
  }
}

const matchTour = derived(() => [currentTree(), currentSearch()], () => ({
  rest: matchesUnder(currentTree().root, currentSearch().found?.names ?? []),
  seen: /** @type {Box[]} */ ([]),
  index: -1,
}));

/** @param {1 | -1} direction */
export function goToMatch(direction) {
  if (view.tab === 'methods') changeView({tab: 'graph'});
  const tour = matchTour();
  tour.index = Math.max(0, tour.index + direction);
  if (tour.index === tour.seen.length) {
    const {value} = tour.rest.next();
    if (value) tour.seen.push(value);
    else tour.index = 0;
  }
  if (tour.seen.length) reveal(tour.seen[tour.index]);
}

/** The heaviest stack at a path, or -1. @param {string} path @param {boolean} reversed */
function stackAt(path, reversed) {
  if (!path) return -1;
  const weights = new Tree(chosenStacks().weights, reversed, false).follow(path).weights();
  return weights.reduce((best, weight, stack) => (weight > (weights[best] ?? 0) ? stack : best), -1);
}

/** The path through that stack to the last frame of the old path that is still shown.
 * @param {string} path @param {boolean} reversed @param {number} stack */
function carryOver(path, reversed, stack) {
  if (stack < 0) return '';
  const weights = new Float64Array(stackCount).fill(1, stack, stack + 1);
  const steps = path.split('.');
  let kept = new Tree(weights, reversed, false).root;
  for (let [box] = kept.children, next = 0; box; [box] = box.children) {
    const found = steps.indexOf(pathStep(box.name), next);
    if (found >= 0) [kept, next] = [box, found + 1];
  }
  return kept.path();
}

/** Changes which frames are shown, and stays zoomed where it was.
 * @param {Partial<import('./view.js').View>} changes */
export function reshape(changes) {
  const [forward, backward] = [stackAt(view.zoom, false), stackAt(view.callers, true)];
  Object.assign(view, changes);
  changeView({
    zoom: carryOver(view.zoom, false, forward),
    callers: carryOver(view.callers, true, backward),
    at: '',
  });
}
