// Draws the flame graph on a canvas the size of its window. Only boxes wide enough to see are visited.
import {MATCH_COLOR, blend, colorOf} from './colors.js';
import {strings} from './data.js';
import {blankCanvas, element, themed} from './dom.js';
import {withoutPackage} from './format.js';
import {isReversed, matchedWeight, selectedBox, zoomedBox} from './scene.js';
import {currentSearch} from './search.js';
import {derived, view} from './view.js';

/**
 * @typedef {import('./tree.js').Box} Box
 * Neighbours that are too narrow to draw share one grey slot: a blank would read as own time.
 * @typedef {{x: number, width: number, boxes: Box[], isCrowd: boolean}} Slot
 */

const ROW_HEIGHT = 18;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 32;
const LABEL_PADDING = 4;
const LABEL_COLOR = '#14171c';
const CROWD_COLOR = '#8885';
const FADING = 0.72;
const CALLERS_IN_SIGHT = 3;

const scroller = element('scroller');
/** How far the graph is scrolled from its root, which is what a change of size must keep. */
let scrolledFromRoot = 0;
let knownScrollTop = 0;

/** @param {Slot} parent @param {number} scale @param {Slot[]} row */
function layOutChildren(parent, scale, row) {
  let {x} = parent;
  /** @type {Slot | null} */
  let crowd = null;
  for (const box of parent.boxes[0].children) {
    const width = box.size * scale;
    if (width >= NARROWEST_BOX) {
      row.push({x, width, boxes: [box], isCrowd: false});
      crowd = null;
    } else if (width) {
      if (!crowd) row.push(crowd = {x, width: 0, boxes: [], isCrowd: true});
      crowd.width += width;
      crowd.boxes.push(box);
    }
    x += width;
  }
}

export const graphWidth = () => element('extent').clientWidth;

const currentRows = derived(() => [zoomedBox(), graphWidth()], () => {
  const zoomed = zoomedBox();
  const width = graphWidth();
  /** @type {Slot[][]} */
  const rows = [zoomed.tree.root, ...zoomed.chain()]
    .map((box) => [{x: 0, width, boxes: [box], isCrowd: false}]);
  for (let row = rows[zoomed.depth]; ;) {
    /** @type {Slot[]} */
    const above = [];
    for (const slot of row) if (!slot.isCrowd) layOutChildren(slot, width / zoomed.size, above);
    if (!above.length) return rows;
    rows.push(row = above);
  }
});

/** A flame graph grows upwards, and the reversed one hangs from the top. @param {number} depth */
function rowTop(depth) {
  const fromRoot = depth * ROW_HEIGHT - scrolledFromRoot;
  return isReversed() ? fromRoot : scroller.clientHeight - fromRoot - ROW_HEIGHT;
}

/** @param {{offsetX: number, offsetY: number}} point */
export function slotAt({offsetX, offsetY}) {
  const fromRoot = isReversed() ? offsetY : scroller.clientHeight - 1 - offsetY;
  const row = currentRows()[Math.floor((fromRoot + scrolledFromRoot) / ROW_HEIGHT)] ?? [];
  return row.findLast(({x, width}) => offsetX >= x && offsetX < x + Math.max(width, 1));
}

/** The boxes that are drawn at that depth, from the left. @param {number} depth */
export const boxesInRow = (depth) =>
  (currentRows()[depth] ?? []).filter(({isCrowd}) => !isCrowd).map(({boxes}) => boxes[0]);

/** Where each box is in the window, for a program that drives the page. */
export function drawnBoxes() {
  const {left, top} = element('graph').getBoundingClientRect();
  return currentRows().flatMap((row, depth) => row.filter(({isCrowd}) => !isCrowd).map(
    ({x, width, boxes: [box]}) =>
      ({name: strings[box.name], weight: box.size, depth, x: left + x, y: top + rowTop(depth), width})));
}

/** Drops the package first, then the class, and then the end.
 * @param {CanvasRenderingContext2D} context @param {string} label @param {number} room */
function fitLabel(context, label, room) {
  const plain = withoutPackage(label);
  const method = plain.replace(/^[A-Z][\w$+]*(?:\.|::)(?=[a-z])/, '');
  const fitting = [label, plain, method].find((text) => context.measureText(text).width <= room);
  if (fitting) return fitting;
  let length = Math.floor(method.length * room / context.measureText(method).width);
  while (length > 1 && context.measureText(`${method.slice(0, length)}…`).width > room) length--;
  return `${method.slice(0, length)}…`;
}

/** Whether it stands for a match that is too narrow to draw. @param {Slot} crowd */
function hidesMatch({boxes}) {
  const {found} = currentSearch();
  return found && boxes.some(matchedWeight) &&
    !boxes[0].parent?.chain().some(({name}) => found.names[name]);
}

/** @param {CanvasRenderingContext2D} context @param {Slot} slot @param {number} y
 * @param {{paper: string, ink: string}} theme */
function drawSlot(context, slot, y, {paper, ink}) {
  const {x, width, boxes: [box]} = slot;
  if (slot.isCrowd) {
    const marked = hidesMatch(slot);
    context.fillStyle = marked ? MATCH_COLOR : CROWD_COLOR;
    context.fillRect(x, y, marked ? Math.max(width, 2) : width, ROW_HEIGHT - 1);
    return;
  }
  const {found} = currentSearch();
  const matches = box.parent && found?.names[box.name];
  const faded = !matches && (box.depth < zoomedBox().depth || (found && !matchedWeight(box)));
  context.fillStyle = matches ? MATCH_COLOR : blend(colorOf(box), paper, faded ? FADING : 0);
  context.beginPath();
  context.roundRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1, width > 8 ? 2 : 0);
  context.fill();
  if (width >= NARROWEST_LABEL) {
    context.fillStyle = faded ? ink : LABEL_COLOR;
    const label = fitLabel(context, strings[box.name], width - 2 * LABEL_PADDING);
    context.fillText(label, x + LABEL_PADDING, y + ROW_HEIGHT - 5);
  }
}

function drawRows() {
  const context = blankCanvas('graph', graphWidth(), scroller.clientHeight);
  const theme = {paper: themed('paper'), ink: themed('ink')};
  const first = Math.floor(scrolledFromRoot / ROW_HEIGHT);
  const rows = currentRows();
  for (let depth = first; depth <= first + 1 + scroller.clientHeight / ROW_HEIGHT; depth++) {
    for (const slot of rows[depth] ?? []) drawSlot(context, slot, rowTop(depth), theme);
  }
  const selected = selectedBox();
  const slot = view.at && rows[selected.depth]?.find(({boxes}) => boxes.includes(selected));
  if (slot) {
    context.strokeStyle = theme.ink;
    context.lineWidth = 2;
    context.strokeRect(slot.x + 1, rowTop(selected.depth), Math.max(slot.width - 3, 1), ROW_HEIGHT - 1);
  }
}

/** Keeps a few of a newly zoomed frame's callers in sight, and as much as possible of the rest. */
const scrollToZoom = derived(() => [view.tab, zoomedBox().path()], () => {
  scrolledFromRoot = Math.max(0, zoomedBox().depth - CALLERS_IN_SIGHT) * ROW_HEIGHT;
});

const scrollToSelection = derived(() => [view.tab, view.at, zoomedBox().path()], () => {
  if (!view.at) return;
  const near = selectedBox().depth * ROW_HEIGHT;
  const margin = Math.min(CALLERS_IN_SIGHT * ROW_HEIGHT, scroller.clientHeight / 3);
  const least = near + ROW_HEIGHT + margin - scroller.clientHeight;
  scrolledFromRoot = Math.round(Math.max(0, Math.min(Math.max(scrolledFromRoot, least), near - margin)));
});

export function showGraph() {
  scrollToZoom();
  scrollToSelection();
  const range = Math.max(0, currentRows().length * ROW_HEIGHT - scroller.clientHeight);
  element('extent').style.height = `${range + scroller.clientHeight}px`;
  scrolledFromRoot = Math.min(scrolledFromRoot, range);
  scroller.scrollTop = isReversed() ? scrolledFromRoot : range - scrolledFromRoot;
  knownScrollTop = scroller.scrollTop;
  drawRows();
}

export function followScroll() {
  // The browser also scrolls when a resize shortens the range, and showGraph puts that right.
  const resized = element('graph').clientHeight !== scroller.clientHeight;
  if (resized || scroller.scrollTop === knownScrollTop) return;
  knownScrollTop = scroller.scrollTop;
  const range = scroller.scrollHeight - scroller.clientHeight;
  scrolledFromRoot = Math.max(0, Math.round(isReversed() ? knownScrollTop : range - knownScrollTop));
  drawRows();
}
