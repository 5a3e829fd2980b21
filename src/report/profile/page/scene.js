// What is on show: the view's paths, resolved in the tree of the chosen samples.
import {facts} from './data.js';
import {chosenStacks} from './filter.js';
import {currentSearch} from './search.js';
import {currentShape} from './shape.js';
import {Tree, runningSums} from './tree.js';
import {derived, view} from './view.js';

export const isReversed = () => view.tab === 'reversed';
export const drawsBase = () => Boolean(facts.base) && view.widths === 'base';
/** The key of the view that holds the zoom of the graph on show. */
export const zoomKey = () => (isReversed() ? 'callers' : 'zoom');
const otherZoom = () => (isReversed() ? view.zoom : view.callers);

/** A zoom outlasts a reversal, by limiting the other graph to its samples. */
export const limitingBox = derived(
  () => [chosenStacks(), currentShape(), isReversed(), drawsBase(), otherZoom()],
  () => (otherZoom()
    ? new Tree(chosenStacks().weights, !isReversed(), drawsBase()).follow(otherZoom()) : null));

export const currentTree = derived(
  () => [chosenStacks(), currentShape(), isReversed(), drawsBase(), limitingBox()],
  () => new Tree(limitingBox()?.weights() ?? chosenStacks().weights, isReversed(), drawsBase()));

export const zoomedBox = derived(
  () => [currentTree(), view[zoomKey()]], () => currentTree().follow(view[zoomKey()]));

export const selectedBox = derived(
  () => [zoomedBox(), view.at], () => (view.at ? currentTree().follow(view.at) : zoomedBox()));

/** The weight that shares are taken of. */
export const wholeWeight = () => (drawsBase() ? chosenStacks().base : chosenStacks().total);

const matchSums = derived(() => [currentTree(), currentSearch()], () => {
  const {weights} = chosenStacks();
  const {found} = currentSearch();
  return runningSums(currentTree().stacks, (stack) => (found?.stacks[stack] ? weights[stack] : 0));
});

/** The weight of a box's stacks that match the search anywhere.
 * @param {import('./tree.js').Box} box */
export function matchedWeight(box) {
  let sum = 0;
  box.eachPart((_place, _stack, weight) => { sum += weight; }, matchSums());
  return sum;
}
