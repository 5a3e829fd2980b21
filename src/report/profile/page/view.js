// All that the reader has chosen. It lives in the address, so reloading, going back and links work.
import {duration, facts} from './data.js';

const DEFAULT_VIEW = {
  tab: 'graph', // or reversed, or methods
  zoom: '', // a path in the flame graph
  callers: '', // a path in the reversed graph
  at: '', // the path of the selected frame
  search: '',
  regex: '',
  time: '', // FROM-TO, in seconds
  axis: '', // the same, for what the time axis spans
  thread: '',
  state: '',
  split: facts.byThread ? 'pools' : 'none', // or threads
  native: 'on',
  startup: '',
  widths: '', // or base
  sort: facts.base ? 'change' : 'own', // a minus before it turns the order round
};
/** @typedef {typeof DEFAULT_VIEW} View */
const VIEW_KEYS = /** @type {(keyof View)[]} */ (Object.keys(DEFAULT_VIEW));

export const view = {...DEFAULT_VIEW};
let viewListener = () => {};

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of VIEW_KEYS) view[key] = given.get(key) ?? DEFAULT_VIEW[key];
  if (!['graph', 'reversed', 'methods'].includes(view.tab)) view.tab = DEFAULT_VIEW.tab;
  viewListener();
}

/** Calls it now, and after each change. @param {() => void} listener */
export function watchView(listener) {
  viewListener = listener;
  addEventListener('popstate', readAddress);
  readAddress();
}

/** A `step` is one that Back undoes, an `amend` joins the last step, and a `preview` is not kept.
 * @param {Partial<View>} changes @param {'step' | 'amend' | 'preview'} kind */
export function changeView(changes, kind = 'step') {
  Object.assign(view, changes);
  const chosen = VIEW_KEYS.filter((key) => view[key] !== DEFAULT_VIEW[key]);
  const hash = new URLSearchParams(chosen.map((key) => [key, view[key]])).toString();
  viewListener();
  if (kind !== 'preview' && hash !== location.hash.slice(1)) {
    history[kind === 'step' ? 'pushState' : 'replaceState'](null, '', `#${hash}`);
  }
}

export const resetView = () => changeView({...DEFAULT_VIEW, tab: view.tab});

/** @param {number} from @param {number} to */
export const rangeText = (from, to) => `${Math.max(0, from).toFixed(3)}-${to.toFixed(3)}`;

/** @param {string} text */
export function parseRange(text) {
  const [from, to] = text.split('-').map(Number);
  return duration && from < to && Number.isFinite(to) ? {from, to} : null;
}

/** Makes a function that computes again only when one of its inputs has changed.
 * @template T @param {() => unknown[]} inputs @param {() => T} compute @returns {() => T} */
export function derived(inputs, compute) {
  /** @type {{inputs: unknown[], value: T} | null} */
  let last = null;
  return () => {
    const now = inputs();
    if (!last?.inputs.every((input, i) => input === now[i])) last = {inputs: now, value: compute()};
    return last.value;
  };
}
