// The search, the tabs and the filters.
import {STATES, events, facts, strings, threads} from './data.js';
import {describeWeight} from './details.js';
import {button, element, field} from './dom.js';
import {chosenStacks, eachChosenEvent} from './filter.js';
import {counted, timeSpan, withoutPackage} from './format.js';
import {hasStates} from './lanes.js';
import {goToMatch, reshape} from './navigate.js';
import {drawsBase, isReversed, limitingBox, wholeWeight, zoomedBox} from './scene.js';
import {currentSearch} from './search.js';
import {isOfBase} from './shape.js';
import {pools, sampledThreads} from './threads.js';
import {changeView, derived, parseRange, resetView, view} from './view.js';

const TABS = ['graph', 'reversed', 'methods'];
const SUGGESTED_THREADS = 1000;

const describeMatches = derived(() => [currentSearch(), chosenStacks(), drawsBase()], () => {
  const {found, fault} = currentSearch();
  if (!found) return fault;
  const matched = new Set();
  let sum = 0;
  eachChosenEvent((event, weight) => {
    if (!found.stacks[events.stack[event]] || isOfBase(events.stack[event]) !== drawsBase()) return;
    matched.add(events.thread[event]);
    sum += weight;
  });
  if (sum) return `${describeWeight(sum)}, in ${counted(matched.size, 'thread')}`;
  return found.names.includes(true) ? 'No match among the frames shown' : 'No match';
});

/** A button for each thing that narrows the view, which takes it away. */
function narrowings() {
  const chips = [];
  const range = parseRange(view.time);
  if (range) {
    const text = `${range.from.toFixed(2)} to ${range.to.toFixed(2)} s (${timeSpan(range.to - range.from)})`;
    chips.push(button(text, () => changeView({time: ''}), 'chip'));
  }
  for (const key of /** @type {const} */ (['zoom', 'callers'])) {
    const box = (key === 'callers') === isReversed() ? zoomedBox() : limitingBox();
    if (!view[key] || !box) continue;
    const name = withoutPackage(strings[(key === 'zoom' ? box : box.chain()[0] ?? box).name]);
    const lack = box.path() === view[key] ? '' : ' (the zoomed frame has no samples here)';
    chips.push(button(`${key === 'zoom' ? 'Under' : 'Ending in'} ${name}${lack}`,
      () => changeView({[key]: '', at: ''}), 'chip'));
  }
  return chips;
}

export function showControls() {
  for (const key of /** @type {const} */ (['search', 'thread', 'state', 'split'])) {
    if (field(key).value !== view[key]) field(key).value = view[key];
  }
  for (const key of /** @type {const} */ (['regex', 'native', 'startup', 'widths'])) {
    element(key).ariaPressed = String(Boolean(view[key]));
  }
  for (const tab of TABS) element(`tab-${tab}`).ariaPressed = String(view.tab === tab);
  element('matched').textContent = describeMatches();
  field('search').ariaInvalid = String(Boolean(currentSearch().fault));
  element('steps').hidden = !currentSearch().found;
  element('chips').replaceChildren(...narrowings());
  element('empty').hidden = wholeWeight() > 0;
}

/** @param {string} tab */
export const toggleTab = (tab) => changeView({tab: view.tab === tab ? 'graph' : tab, at: ''});
export const toggleNative = () => reshape({native: view.native ? '' : 'on'});

export function listenToControls() {
  // All the typing in a field is one step back.
  for (const key of /** @type {const} */ (['search', 'thread'])) {
    field(key).oninput = () => changeView({[key]: field(key).value}, view[key] ? 'amend' : 'step');
  }
  field('state').onchange = () => changeView({state: field('state').value});
  field('split').onchange = () => reshape({split: field('split').value});
  for (const tab of TABS) element(`tab-${tab}`).onclick = () => changeView({tab, at: ''});
  element('regex').onclick = () => changeView({regex: view.regex ? '' : 'on'});
  element('native').onclick = toggleNative;
  element('startup').onclick = () => reshape({startup: view.startup ? '' : 'on'});
  element('widths').onclick = () => changeView({widths: view.widths ? '' : 'base'});
  element('previous').onclick = () => goToMatch(-1);
  element('next').onclick = () => goToMatch(1);
  element('reset').onclick = resetView;

  element('widths').hidden = !facts.base;
  element('state').hidden = !hasStates;
  element('state').append(...STATES.map((state) => new Option(state, state)));
  const names = new Set(
    [...sampledThreads.map((i) => pools[i]), ...sampledThreads.map((i) => threads[i].name)]);
  element('names').append(...[...names].slice(0, SUGGESTED_THREADS).map((name) => new Option(name)));
}
