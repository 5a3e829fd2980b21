// The time axis: lanes of threads, with pauses and stalls marked. Dragging over it chooses a time.
import {MATCH_COLOR} from './colors.js';
import {duration, facts, pauses, period, threads} from './data.js';
import {blankCanvas, button, element, hideTooltip, showTooltip, textElement, themed} from './dom.js';
import {counted, percent, timeOfDay, timeSpan} from './format.js';
import {LANE_KINDS, chooseLanes, fillLanes, hasStates} from './lanes.js';
import {selectBox, widestChild} from './navigate.js';
import {currentTree} from './scene.js';
import {currentSearch} from './search.js';
import {findStalls, whoStalled} from './stalls.js';
import {pools} from './threads.js';
import {changeView, derived, parseRange, rangeText, view} from './view.js';

/** @typedef {import('./stalls.js').Stall} Stall */

const [LANE_HEIGHT, RULER_HEIGHT, PAUSE_HEIGHT] = [20, 18, pauses.length ? 14 : 0];
const LANES_TOP = RULER_HEIGHT + PAUSE_HEIGHT;
const COLUMN_WIDTH = 3;
const SAMPLES_PER_COLUMN = 4;
const THINNEST_BAR = 2;
const SHORTEST_DRAG = 4;
const STEPS_ACROSS = 20;

const track = element('track');
const stalls = duration ? findStalls() : [];

/** @param {string} kind of lane */
export const kindColor = (kind) => themed(kind.toLowerCase().replaceAll(' ', '-'));

const currentAxis = () => parseRange(view.axis) ?? {from: 0, to: duration};
const axisLength = () => currentAxis().to - currentAxis().from;
/** @param {number} time */
const xAtTime = (time) => (time - currentAxis().from) / axisLength() * track.clientWidth;
/** @param {number} x */
const timeAtX = (x) =>
  currentAxis().from + Math.min(1, Math.max(0, x / track.clientWidth)) * axisLength();

const mostLanes = () => (innerWidth < 700 || innerHeight < 650 ? 3 : 5);
/** It stays the same under any filter, so that nothing moves under the pointer. */
const lanesHeight = () => LANE_HEIGHT * Math.max(2, Math.min(mostLanes(), new Set(pools.slice(1)).size));

const currentLanes = derived(
  () => [view.thread, view.state, view.axis, currentSearch(), track.clientWidth, lanesHeight()], () => {
    const lanes = chooseLanes(Math.round(lanesHeight() / LANE_HEIGHT));
    const columns = Math.ceil(
      Math.min(track.clientWidth / COLUMN_WIDTH, axisLength() / (SAMPLES_PER_COLUMN * period)));
    const height = lanesHeight() / lanes.length;
    element('lanes').style.paddingTop = `${LANES_TOP}px`;
    element('lanes').replaceChildren(...lanes.map(({label, filter}) => {
      const name = filter ? button(label, () => changeView({thread: view.thread === filter ? '' : filter}))
        : textElement('span', label);
      name.style.height = name.style.lineHeight = `${height}px`;
      return Object.assign(name, {title: label});
    }));
    return {lanes, columns, height, grids: fillLanes(lanes, currentAxis(), columns)};
  });

/** @param {CanvasRenderingContext2D} context */
function drawRuler(context) {
  const rough = axisLength() * 80 / track.clientWidth;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  context.fillStyle = themed('faint');
  context.font = '11px system-ui, sans-serif';
  for (let i = Math.ceil(currentAxis().from / step); i * step < currentAxis().to; i++) {
    const x = Math.round(xAtTime(i * step));
    const label = `${Number((i * step).toFixed(4))} s`;
    context.fillRect(x, 4, 1, RULER_HEIGHT - 6);
    if (x + context.measureText(label).width < track.clientWidth - 4) context.fillText(label, x + 4, 13);
  }
}

/** A full lane is its busiest column, or one thread's whole time if that is more. In wall mode,
 * each column is filled, since only the shares of the states mean anything.
 * @param {CanvasRenderingContext2D} context @param {Float64Array[]} grid @param {number} top */
function drawLane(context, grid, top) {
  const {columns, height} = currentLanes();
  const kinds = grid.slice(0, -1);
  const sums = kinds[0].map((_, i) => kinds.reduce((sum, cells) => sum + cells[i], 0));
  const full = Math.max(period ? axisLength() / columns / period : 0, ...sums);
  const colors = LANE_KINDS.map(kindColor);
  const room = height - 2;
  context.fillStyle = themed('panel');
  context.fillRect(0, top, track.clientWidth, room);
  for (let i = 0; i < columns; i++) {
    const [left, right] = [i, i + 1].map((edge) => Math.round(edge * track.clientWidth / columns));
    const scale = room / (facts.mode === 'wall' ? sums[i] : full);
    // One thread that works must show among hundreds that wait, and so must a rare match.
    const sizes = grid.map((cells, kind) => Math.max(cells[i] * scale,
      cells[i] && (hasStates || kind === kinds.length) ? THINNEST_BAR : 0));
    let y = top + room;
    colors.forEach((color, kind) => {
      const size = Math.min(sizes[kind], y - top);
      context.fillStyle = color;
      context.fillRect(left, y -= size, right - left, size);
    });
    context.fillStyle = MATCH_COLOR;
    context.fillRect(left, top + room, right - left, -Math.min(room, sizes[kinds.length]));
  }
}

/** @param {number} from @param {number} to @param {number} least width */
function bandOf(from, to, least) {
  const width = Math.max(least, xAtTime(to) - xAtTime(from));
  return {x: xAtTime((from + to) / 2) - width / 2, width};
}

/** @param {CanvasRenderingContext2D} context */
function drawMarks(context) {
  const colors = [themed('faint'), themed('pause')];
  for (const {time, span, isCollection} of pauses) {
    const {x, width} = bandOf(time, time + span, 2);
    // From 0.1 ms to 100 ms, a mark grows with the logarithm of its length.
    const height = (PAUSE_HEIGHT - 2) * Math.min(1, Math.max(0.2, (Math.log10(span) + 4) / 3));
    context.fillStyle = colors[Number(isCollection)];
    context.fillRect(Math.round(x), LANES_TOP - 2 - height, width, height);
  }
  context.strokeStyle = context.fillStyle = themed('alert');
  context.lineWidth = 2;
  for (const {from, to} of stalls) {
    const {x, width} = bandOf(from, to, 4);
    context.strokeRect(x - 1, RULER_HEIGHT - 1, width + 2, PAUSE_HEIGHT + lanesHeight());
    context.fill(new Path2D(`M${x + width / 2} ${RULER_HEIGHT} l-7 -11 h14 z`));
  }
}

const drawTrack = derived(() => [currentLanes(), themed('paper'), devicePixelRatio], () => {
  const context = blankCanvas('axis', track.clientWidth, LANES_TOP + lanesHeight());
  const {grids, height} = currentLanes();
  drawRuler(context);
  grids.forEach((grid, i) => drawLane(context, grid, LANES_TOP + i * height));
  drawMarks(context);
});

export function showTimeline() {
  element('timeline').hidden = !duration;
  if (!duration) return;
  drawTrack();
  const range = parseRange(view.time);
  element('window').hidden = !range;
  element('hint').hidden = Boolean(range);
  element('magnify').hidden = !view.axis && !range;
  element('magnify').textContent = range && view.time !== view.axis ? 'Magnify' : 'Whole run';
  if (range) {
    const {x, width} = bandOf(range.from, range.to, 2);
    Object.assign(element('window').style, {left: `${x}px`, width: `${width}px`});
  }
}

/** Shows the stall's time and threads, with its method in sight. @param {Stall} stall */
function openStall(stall) {
  const names = new Set([...stall.threads].map((each) =>
    (stall.threads.size > 1 ? pools[each] : threads[each].name)));
  changeView({
    time: rangeText(stall.from, stall.to), thread: stall.name && names.size === 1 ? [...names][0] : '',
    state: '', tab: 'graph', zoom: '', callers: '', at: '',
  });
  let box = widestChild(currentTree().root);
  while (box && box.name !== stall.name) box = widestChild(box);
  if (box) selectBox(box);
}

export function openNextStall() {
  const now = stalls.findIndex(({from, to}) => rangeText(from, to) === view.time);
  if (stalls.length) openStall(stalls[(now + 1) % stalls.length]);
}

/** @param {Stall} stall */
const describeStall = (stall) => `${whoStalled(stall)}: ${timeSpan(stall.to - stall.from)} ${stall.what}`;

/** @param {number} from @param {number} to @param {number} x */
const isNear = (from, to, x) => x >= xAtTime(from) - SHORTEST_DRAG && x <= xAtTime(to) + SHORTEST_DRAG;
/** The longest there. @param {number} x */
const pauseAt = (x) => pauses.filter(({time, span}) => isNear(time, time + span, x))
  .sort((a, b) => Number(b.isCollection) - Number(a.isCollection) || b.span - a.span).at(0);
/** @param {number} x */
const stallAt = (x) => stalls.find(({from, to}) => isNear(from, to, x));

/** @param {number} x @param {number} y */
function describeMoment(x, y) {
  const lines = [`${timeAtX(x).toFixed(2)} s, at ${timeOfDay(timeAtX(x))}`];
  const {lanes, grids, columns, height} = currentLanes();
  const lane = Math.floor((y - LANES_TOP) / height);
  if (lanes[lane]) {
    const column = Math.min(columns - 1, Math.floor(x / track.clientWidth * columns));
    const weights = LANE_KINDS.map((_, kind) => grids[lane][kind][column]);
    const sum = weights.reduce((a, b) => a + b);
    const parts = LANE_KINDS.flatMap((kind, i) =>
      (weights[i] ? `${kind} ${percent(weights[i], sum, 0)}` : []));
    lines.push(`${lanes[lane].label}: ${parts.join(', ') || 'no samples'}`);
  }
  const [pause, stall] = [pauseAt(x), stallAt(x)];
  if (pause) {
    lines.push(`${counted(pause.count, pause.isCollection ? 'collection' : 'safepoint')}, ` +
      `${timeSpan(pause.span)}${pause.detail && ` (${pause.detail})`}`);
  }
  return stall ? [...lines, describeStall(stall)] : lines;
}

/** @param {number} x @param {number} y */
function clickTrack(x, y) {
  const [pause, stall] = [y < LANES_TOP && pauseAt(x), stallAt(x)];
  if (stall) openStall(stall);
  else changeView({time: pause ? rangeText(pause.time, pause.time + Math.max(pause.span, 0.001)) : ''});
}

/** Left and Right move the chosen time, and with Shift they move only its end.
 * @param {KeyboardEvent} event */
function pressOnTrack(event) {
  const direction = {ArrowLeft: -1, ArrowRight: 1}[event.key];
  if (!direction || event.altKey) return;
  event.stopPropagation();
  const axis = currentAxis();
  const step = axisLength() / STEPS_ACROSS;
  const range = parseRange(view.time);
  let {from, to} = range ?? {from: axis.from, to: axis.from + step};
  if (range && event.shiftKey) {
    to = Math.min(axis.to, Math.max(from + step / 4, to + direction * step / 4));
  } else if (range) {
    const move = Math.max(axis.from - from, Math.min(axis.to - to, direction * (to - from)));
    [from, to] = [from + move, to + move];
  }
  changeView({time: rangeText(from, to)}, range ? 'amend' : 'step');
}

export function listenToTimeline() {
  /** @type {{x: number, time: string, moved: boolean} | null} */
  let drag = null;
  const axis = element('axis');
  const draggedTo = (/** @type {number} */ from, /** @type {number} */ to) =>
    ({time: rangeText(timeAtX(Math.min(from, to)), timeAtX(Math.max(from, to))), at: ''});
  axis.onpointerdown = ({button: which, offsetX, pointerId}) => {
    if (which) return;
    drag = {x: offsetX, time: view.time, moved: false};
    axis.setPointerCapture(pointerId);
  };
  axis.onpointermove = (event) => {
    if (drag) drag.moved ||= Math.abs(event.offsetX - drag.x) >= SHORTEST_DRAG;
    else showTooltip(event, describeMoment(event.offsetX, event.offsetY));
    if (drag?.moved) changeView(draggedTo(drag.x, event.offsetX), 'preview');
  };
  axis.onpointerup = ({offsetX, offsetY}) => {
    if (drag?.moved) changeView(draggedTo(drag.x, offsetX));
    else if (drag) clickTrack(offsetX, offsetY);
    drag = null;
  };
  axis.onpointercancel = () => {
    if (drag) changeView({time: drag.time}, 'preview');
    drag = null;
  };
  axis.onpointerleave = hideTooltip;
  track.onkeydown = pressOnTrack;
  element('magnify').onclick = () => changeView({axis: view.time === view.axis ? '' : view.time});
  element('stalls').append(...stalls.map((stall) => Object.assign(
    button(`${stall.from.toFixed(1)} s · ${describeStall(stall)}`, () => openStall(stall), 'stall'),
    {title: 'This stretch stands out from the rest of the run. Key: S'})));
}
