// Shows the view, and listens to the pointer and the keys.
import {listenToControls, showControls, toggleNative, toggleTab} from './controls.js';
import {copyName, copyStack, describeBox, describeWeight, showDetails} from './details.js';
import {element, field, hideTooltip, showTooltip} from './dom.js';
import {counted} from './format.js';
import {drawnBoxes, followScroll, showGraph, slotAt} from './graph.js';
import {showLegend} from './legend.js';
import {showMethods} from './methods.js';
import {goToMatch, moveSelection, reveal, selectBox, zoomTo} from './navigate.js';
import {isReversed, selectedBox, zoomKey, zoomedBox} from './scene.js';
import {listenToTimeline, openNextStall, showTimeline} from './timeline.js';
import {changeView, view, watchView} from './view.js';

/** @type {import('./tree.js').Box | undefined} */
let hovered;

function unhover() {
  hovered = undefined;
  hideTooltip();
}

function showView() {
  unhover();
  document.body.dataset.tab = view.tab;
  showControls();
  showLegend();
  showTimeline();
  showDetails();
  if (view.tab !== 'graph') showMethods();
  if (view.tab !== 'methods') showGraph();
}

/** @param {PointerEvent} event */
function hover(event) {
  const slot = event.pointerType === 'touch' ? undefined : slotAt(event);
  element('graph').style.cursor = slot ? 'pointer' : '';
  hovered = slot?.isCrowd ? undefined : slot?.boxes[0];
  if (slot?.isCrowd) {
    showTooltip(event, [`${counted(slot.boxes.length, 'frame')} too narrow to draw`,
      describeWeight(slot.boxes.reduce((sum, box) => sum + box.size, 0))]);
  } else {
    showTooltip(event, hovered ? describeBox(hovered) : []);
  }
}

let lastPointer = '';

/** A finger cannot hover, so its first tap selects and its second zooms. @param {MouseEvent} event */
function clickGraph(event) {
  const slot = slotAt(event);
  if (!slot) return;
  const box = slot.boxes.reduce((a, b) => (b.size > a.size ? b : a));
  if (slot.isCrowd) reveal(box);
  else if (lastPointer === 'touch' && box.parent && box !== selectedBox()) selectBox(box);
  else zoomTo(box);
}

/** Undoes one narrowing: the zoom, then the other graph's, and then the time. */
function widen() {
  if (view[zoomKey()] || view.at) changeView({[zoomKey()]: '', at: ''});
  else if (view.zoom || view.callers) changeView({zoom: '', callers: ''});
  else changeView({time: '', axis: ''});
}

const helpDialog = /** @type {HTMLDialogElement} */ (element('help'));

/** @type {Record<string, (() => void) | undefined>} */
const PAGE_KEYS = {
  '/': () => field('search').select(),
  '?': () => helpDialog.showModal(),
  'n': () => goToMatch(1),
  'N': () => goToMatch(-1),
  'r': () => toggleTab('reversed'),
  'm': () => toggleTab('methods'),
  'h': toggleNative,
  's': openNextStall,
  't': () => element('track').focus(),
  'c': () => copyName(hovered),
  'C': () => copyStack(hovered),
  'Escape': widen,
};

/** @type {Record<string, (() => void) | undefined>} */
const GRAPH_KEYS = {
  ArrowLeft: () => moveSelection(-1, 0),
  ArrowRight: () => moveSelection(1, 0),
  ArrowUp: () => moveSelection(0, isReversed() ? -1 : 1),
  ArrowDown: () => moveSelection(0, isReversed() ? 1 : -1),
  Enter: () => zoomTo(selectedBox()),
  Backspace: () => zoomTo(zoomedBox().parent ?? zoomedBox()),
};

/** @param {KeyboardEvent} event */
function actionFor({key, target, ctrlKey, metaKey, altKey, shiftKey}) {
  if (helpDialog.open || altKey) return undefined;
  if (ctrlKey || metaKey) return key === 'f' && target !== field('search') ? PAGE_KEYS['/'] : undefined;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (key === 'Enter' && target === field('search')) return PAGE_KEYS[shiftKey ? 'N' : 'n'];
    return key === 'Escape' ? () => element('scroller').focus() : undefined;
  }
  const isOthers = view.tab === 'methods' || (key === 'Enter' && target instanceof HTMLButtonElement);
  const action = isOthers ? undefined : GRAPH_KEYS[key];
  return PAGE_KEYS[key] ?? (action && (() => { element('scroller').focus(); action(); }));
}

addEventListener('keydown', (event) => {
  const action = actionFor(event);
  if (action) event.preventDefault();
  action?.();
});
element('graph').onpointerdown = ({pointerType}) => { lastPointer = pointerType; };
element('graph').onpointermove = hover;
element('graph').onpointerleave = unhover;
element('graph').onclick = clickGraph;
element('scroller').onscroll = () => { unhover(); followScroll(); };
element('copy-name').onclick = () => copyName();
element('copy-stack').onclick = () => copyStack();
element('keys').onclick = () => helpDialog.showModal();
listenToControls();
listenToTimeline();
watchView(showView);
new ResizeObserver(showView).observe(element('stage'));
matchMedia('(prefers-color-scheme: dark)').onchange = showView;
Object.assign(window, {drawnBoxes});
