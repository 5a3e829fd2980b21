// Draws the profile on a canvas the size of the window. Only boxes wide enough to see are visited,
// so the cost of a redraw does not grow with the profile. Names reach the page as text alone.
'use strict';

const ROW_HEIGHT = 17;
const NARROWEST_BOX = 0.25;
const NARROWEST_LABEL = 32;
const LABEL_PADDING = 3;
const FONT = '12px system-ui, sans-serif';
const LABEL_COLOR = '#14171c';
const MATCH_COLOR = '#e879f9';
const CROWD_COLOR = '#8884';

const element = (id) => document.getElementById(id);
const {rootShade, shades, strings, nodes: numbers} = JSON.parse(element('data').textContent);
const scroller = element('scroller');
const canvas = element('graph');
const tooltip = element('tooltip');

// ---- The trees

function commonestShade(mix) {
  let shade = rootShade;
  let most = 0;
  for (let i = 0; i < mix.length; i += 2) {
    if (mix[i + 1] > most) {
      shade = mix[i];
      most = mix[i + 1];
    }
  }
  return shade;
}

// Gives every node, in preorder. `mix` holds pairs of a shade and its samples.
function readNodes() {
  const nodes = [];
  const path = [];
  for (let i = 0; i < numbers.length;) {
    const depth = numbers[i++];
    const name = numbers[i++];
    const approximate = numbers[i++];
    const atPosition = numbers[i++];
    const position = atPosition ? numbers[i++] : 0;
    const mixLength = 2 * numbers[i++];
    const mix = numbers.slice(i, i += mixLength);
    let total = 0;
    for (let j = 1; j < mixLength; j += 2) total += mix[j];
    const parent = depth ? path[depth - 1] : null;
    const node = {
      name, depth, parent, total, approximate, position, atPosition, mix,
      self: total, shade: commonestShade(mix), children: [],
    };
    if (parent) {
      parent.children.push(node);
      parent.self -= total;
    }
    path[depth] = node;
    nodes.push(node);
  }
  return nodes;
}

const nodes = readNodes();
const root = nodes[0];

// A node of the reversed tree stands for `sources` of the forward one, each with a weight.
// That tree can be many times larger, so it is built only as far as it is looked at.
function reversedNode(name, parent) {
  return {
    name, parent, depth: parent ? parent.depth + 1 : 0, total: 0, shade: rootShade,
    heaviest: 0, sources: [], weights: [], children: null,
  };
}

function mergeByName(parent, sources, weights) {
  const merged = new Map();
  sources.forEach((source, i) => {
    if (source === root) return;
    if (!merged.has(source.name)) merged.set(source.name, reversedNode(source.name, parent));
    const node = merged.get(source.name);
    node.total += weights[i];
    node.sources.push(source);
    node.weights.push(weights[i]);
    if (weights[i] > node.heaviest) {
      node.heaviest = weights[i];
      node.shade = source.shade;
      node.position = source.position;
    }
  });
  return [...merged.values()].sort((a, b) => b.total - a.total);
}

function reversedTree() {
  const tops = nodes.filter((node) => node.self > 0);
  const tree = reversedNode(root.name, null);
  tree.total = root.total;
  tree.children = mergeByName(tree, tops, tops.map((node) => node.self));
  return tree;
}

function childrenOf(node) {
  node.children ??= mergeByName(node, node.sources.map((source) => source.parent), node.weights);
  return node.children;
}

// ---- Layout and drawing

const view = {reversed: false, zoomed: root, matches: null, rows: [], width: 0, height: 0};

// Neighbours that are too narrow to draw become one grey "crowd": a blank would read as own time.
function layOutChildren(box, scale, row) {
  let x = box.x;
  let crowd = null;
  for (const node of childrenOf(box.node)) {
    const width = node.total * scale;
    if (width >= NARROWEST_BOX) {
      row.push({node, x, width});
      crowd = null;
    } else {
      crowd ??= {x, width: 0, frames: 0, total: 0};
      if (crowd.width < 1 && crowd.width + width >= 1) row.push(crowd);
      crowd.width += width;
      crowd.frames++;
      crowd.total += node.total;
    }
    x += width;
  }
}

function layOut() {
  const rows = [];
  for (let node = view.zoomed; node; node = node.parent) {
    rows[node.depth] = [{node, x: 0, width: view.width}];
  }
  const scale = view.width / view.zoomed.total;
  for (let row = rows[view.zoomed.depth]; ;) {
    const above = [];
    for (const box of row) if (box.node) layOutChildren(box, scale, above);
    if (!above.length) break;
    rows.push(row = above);
  }
  view.rows = rows;
  view.height = Math.max(rows.length * ROW_HEIGHT, scroller.clientHeight);
  element('extent').style.height = `${view.height}px`;
}

// A flame graph grows upwards, and the reversed one hangs from the top.
function rowTop(depth) {
  const y = view.reversed ? depth * ROW_HEIGHT : view.height - (depth + 1) * ROW_HEIGHT;
  return y - Math.round(scroller.scrollTop);
}

function depthAt(y) {
  const offset = y + Math.round(scroller.scrollTop);
  return Math.floor((view.reversed ? offset : view.height - 1 - offset) / ROW_HEIGHT);
}

// Drops the package first, then the class, and then the end.
function fitLabel(context, label, room) {
  let short = label;
  for (const prefix of [/^(?:[a-z]\w*\.)+(?=[A-Z])/, /^[A-Z][\w$+]*(?:\.|::)(?=[a-z])/]) {
    if (context.measureText(short).width <= room) return short;
    short = short.replace(prefix, '');
  }
  const width = context.measureText(short).width;
  if (width <= room) return short;
  let length = Math.floor(short.length * room / width);
  while (length > 1 && context.measureText(`${short.slice(0, length)}…`).width > room) length--;
  return `${short.slice(0, length)}…`;
}

function drawBox(context, {node, x, width}, y) {
  if (!node) context.fillStyle = CROWD_COLOR;
  else context.fillStyle = view.matches?.[node.name] ? MATCH_COLOR : shades[node.shade].color;
  context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
  if (node && width >= NARROWEST_LABEL) {
    const label = fitLabel(context, strings[node.name], width - 2 * LABEL_PADDING);
    context.fillStyle = LABEL_COLOR;
    context.fillText(label, x + LABEL_PADDING, y + ROW_HEIGHT - 5);
  }
}

function draw() {
  const height = scroller.clientHeight;
  canvas.width = view.width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.width = `${view.width}px`;
  canvas.style.height = `${height}px`;
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = FONT;
  const [first, last] = [depthAt(0), depthAt(height)].sort((a, b) => a - b);
  for (let depth = first; depth <= last; depth++) {
    const y = rowTop(depth);
    context.globalAlpha = depth < view.zoomed.depth ? 0.55 : 1;
    for (const box of view.rows[depth] ?? []) drawBox(context, box, y);
  }
}

// Keeps a few of the zoomed frame's ancestors in sight, and as much as possible of the rest.
function zoom(node) {
  view.zoomed = node;
  view.width = element('extent').clientWidth;
  layOut();
  const hidden = Math.max(0, node.depth - 3) * ROW_HEIGHT;
  scroller.scrollTop = view.reversed ? hidden : view.height - scroller.clientHeight - hidden;
  element('reset').disabled = !node.parent;
  tooltip.hidden = true;
  draw();
}

function resetZoom() {
  zoom(view.rows[0][0].node);
}

function toggleReversed() {
  view.reversed = !view.reversed;
  element('reverse').setAttribute('aria-pressed', view.reversed);
  zoom(view.reversed ? reversedTree() : root);
}

// ---- Search

const count = (samples) => samples.toLocaleString('en-US');
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;

// Java names are full of $ and [, so the text matches as it stands, and also as a pattern.
function matcher(query) {
  const ignoreCase = query === query.toLowerCase();
  const contains = (label) => (ignoreCase ? label.toLowerCase() : label).includes(query);
  try {
    const pattern = new RegExp(query, ignoreCase ? 'i' : '');
    return strings.some(contains) ? contains : (label) => pattern.test(label);
  } catch {
    return contains;
  }
}

// A sample counts once, however many of its frames match.
function matchedSamples() {
  let samples = 0;
  let matchDepth = Infinity;
  for (const node of nodes) {
    if (node.depth > matchDepth) continue;
    matchDepth = view.matches[node.name] ? node.depth : Infinity;
    if (view.matches[node.name]) samples += node.total;
  }
  return samples;
}

function search() {
  const query = element('search').value;
  view.matches = query ? strings.map(matcher(query)) : null;
  if (view.matches) view.matches[root.name] = false;
  element('matched').textContent = query ? `Matched: ${percent(matchedSamples(), root.total)}` : '';
  draw();
}

// ---- Tooltip and legend

function describeMix(node) {
  const parts = [];
  for (let i = 0; i < node.mix.length; i += 2) {
    parts.push(`${shades[node.mix[i]].name} ${percent(node.mix[i + 1], node.total)}`);
  }
  return parts.length > 1 ? parts.join(', ') : shades[node.shade].name;
}

const describeSamples = (total) =>
  `${count(total)} sample${total === 1 ? '' : 's'}, ${percent(total, root.total)} of all`;

function describe({node, frames, total}) {
  if (!node) return [`${count(frames)} frames too narrow to draw`, describeSamples(total)];
  let samples = describeSamples(node.total);
  if (view.zoomed.parent && node.depth > view.zoomed.depth) {
    samples += `, ${percent(node.total, view.zoomed.total)} of the zoomed frame`;
  }
  const lines = [strings[node.name], samples];
  if (node.self) lines.push(`${count(node.self)} in its own code`);
  if (node.mix && node.parent) lines.push(describeMix(node));
  if (node.position && !node.mix) {
    lines.push(strings[node.position].replace(/:\d+$/, '')); // it merges calls from many lines
  } else if (node.position) {
    const share = node.atPosition < node.total ? percent(node.atPosition, node.total) : '';
    lines.push(strings[node.position] + (share && ` (${share} of its samples)`));
  }
  if (node.approximate) {
    lines.push(`Approximate in ${count(node.approximate)}: the frame or its line is inferred`);
  }
  return lines;
}

function textElement(tag, text) {
  return Object.assign(document.createElement(tag), {textContent: text});
}

function boxAt({offsetX, offsetY}) {
  const row = view.rows[depthAt(offsetY)] ?? [];
  return row.find((box) => offsetX >= box.x && offsetX < box.x + Math.max(box.width, 1));
}

function hover(event) {
  const box = boxAt(event);
  canvas.style.cursor = box?.node ? 'pointer' : '';
  tooltip.hidden = !box;
  if (!box) return;
  tooltip.replaceChildren(...describe(box).map((line) => textElement('div', line)));
  tooltip.style.left = '0';
  const {offsetWidth, offsetHeight} = tooltip;
  const fitsBelow = event.clientY + 18 + offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - offsetWidth - 8))}px`;
  tooltip.style.top = `${fitsBelow ? event.clientY + 18 : event.clientY - 10 - offsetHeight}px`;
}

function fillLegend() {
  for (const {name, color} of shades) {
    const swatch = Object.assign(document.createElement('span'), {className: 'swatch'});
    swatch.style.background = color;
    const item = textElement('li', name);
    item.prepend(swatch);
    element('legend').append(item);
  }
}

// ---- Events

function pressKey(event) {
  const field = element('search');
  const modified = event.ctrlKey || event.metaKey;
  if (document.activeElement === field) {
    if (event.key === 'Escape' && !field.value) scroller.focus();
  } else if (modified ? event.key === 'f' : event.key === '/') {
    event.preventDefault();
    field.select();
  } else if (event.key === 'r' && !modified) {
    toggleReversed();
  } else if (event.key === 'Escape') {
    resetZoom();
  }
}

canvas.addEventListener('mousemove', hover);
canvas.addEventListener('mouseleave', () => { tooltip.hidden = true; });
canvas.addEventListener('click', (event) => {
  const box = boxAt(event);
  if (box?.node) zoom(box.node);
});
scroller.addEventListener('scroll', draw);
element('search').addEventListener('input', search);
element('reverse').addEventListener('click', toggleReversed);
element('reset').addEventListener('click', resetZoom);
addEventListener('keydown', pressKey);

fillLegend();
zoom(root);
new ResizeObserver(() => zoom(view.zoomed)).observe(scroller);
