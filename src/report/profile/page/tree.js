// Merges stacks by name, from their roots or from their tops. A tree may have millions of nodes, so
// it is built only as far as it is looked at.
import {calls, stackCount, stacks, stringNumber, strings} from './data.js';
import {naturalOrder} from './format.js';
import {currentShape, groups, isOfBase, stackOrder} from './shape.js';

/** Running sums, so that a stretch's weight is one subtraction.
 * @param {Int32Array} list @param {(stack: number) => number} weightOf */
export function runningSums(list, weightOf) {
  const sums = new Float64Array(list.length + 1);
  for (let i = 0; i < list.length; i++) sums[i + 1] = sums[i] + weightOf(list[i]);
  return sums;
}

export class Box {
  /** @param {Tree} tree @param {number} name @param {Box | null} parent */
  constructor(tree, name, parent) {
    this.tree = tree;
    this.name = name;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.total = 0;
    this.base = 0;
    /** Triples of a place and a stretch of tree.stacks that pass through it. A place is a call, or
     * else 0 for the stacks' last root, -1 for the one below, and so on. @type {number[]} */
    this.parts = [];
    /** @type {Box[] | null} */
    this.knownChildren = null;
  }

  /** @param {number} place @param {number} first @param {number} end */
  add(place, first, end) {
    this.parts.push(place, first, end);
    const weight = this.tree.sums[end] - this.tree.sums[first];
    if (isOfBase(this.tree.stacks[first])) this.base += weight;
    else this.total += weight;
  }

  /** What its width stands for. */
  get size() {
    return this.tree.drawsBase ? this.base : this.total;
  }

  get children() {
    return this.knownChildren ??= this.tree.childrenOf(this);
  }

  /** For the stacks that make its width.
   * @param {(place: number, stack: number, weight: number) => void} visit */
  eachPart(visit, sums = this.tree.sums) {
    const {parts, tree} = this;
    for (let i = 0; i < parts.length; i += 3) {
      const stack = tree.stacks[parts[i + 1]];
      if (isOfBase(stack) !== tree.drawsBase) continue;
      visit(parts[i], stack, sums[parts[i + 2]] - sums[parts[i + 1]]);
    }
  }

  /** Each stack's weight within this box. */
  weights() {
    const {parts, tree} = this;
    const weights = new Float64Array(stackCount);
    for (let i = 0; i < parts.length; i += 3) {
      for (let j = parts[i + 1]; j < parts[i + 2]; j++) {
        weights[tree.stacks[j]] = tree.sums[j + 1] - tree.sums[j];
      }
    }
    return weights;
  }

  /** From the root's child up to this box. @returns {Box[]} */
  chain() {
    const chain = [];
    for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) chain.push(box);
    return chain.reverse();
  }

  path() {
    return this.chain().map((box) => pathStep(box.name)).join('.');
  }
}

/** A hash of the name keeps a link short, and valid for a later profile. @param {number} name */
export function pathStep(name) {
  let hash = 0x811c9dc5;
  for (const letter of strings[name]) hash = Math.imul(hash ^ letter.charCodeAt(0), 0x1000193);
  return (hash >>> 1).toString(36);
}

/** @typedef {(name: number, place: number, first: number, end: number) => void} AddPart */

export class Tree {
  /** @param {Float64Array} weights @param {boolean} reversed @param {boolean} drawsBase */
  constructor(weights, reversed, drawsBase) {
    this.reversed = reversed;
    this.drawsBase = drawsBase;
    this.shape = currentShape();
    this.stacks = stackOrder.filter((stack) => weights[stack] > 0);
    this.tops = this.stacks.map((stack) => stacks.top[stack]);
    this.sums = runningSums(this.stacks, (stack) => weights[stack]);
    this.root = new Box(this, stringNumber('all'), null);
    for (let first = 0, end = 1; first < this.stacks.length; end++) {
      if (groups[this.stacks[end]] === groups[this.stacks[first]]) continue;
      this.root.add(-this.shape.roots(this.stacks[first]).length, first, end);
      first = end;
    }
  }

  /** The box at that path, or the last on the way that there is. @param {string} path */
  follow(path) {
    let box = this.root;
    for (const step of path ? path.split('.') : []) {
      const next = box.children.find((child) => child.size && pathStep(child.name) === step);
      if (!next) break;
      box = next;
    }
    return box;
  }

  /** @param {Box} parent */
  childrenOf(parent) {
    /** @type {Map<number, Box>} */
    const byName = new Map();
    /** @type {Box | undefined} */
    let child;
    /** @type {AddPart} */
    const add = (name, place, first, end) => {
      if (child?.name !== name) child = byName.get(name);
      if (!child) byName.set(name, child = new Box(this, name, parent));
      child.add(place, first, end);
    };
    const {parts} = parent;
    for (let i = 0; i < parts.length; i += 3) {
      const place = parts[i];
      const first = parts[i + 1];
      const end = parts[i + 2];
      if (!this.reversed) this.addCallees(place, first, end, add);
      else if (parent.parent) this.addFrom(place > 0 ? calls.caller[place] : place - 1, first, add);
      else for (let j = first; j < end; j++) this.addFrom(this.tops[j], j, add);
    }
    return [...byName.values()].sort((a, b) =>
      (this.reversed && b.size - a.size) || naturalOrder(strings[a.name], strings[b.name]));
  }

  /** Adds the first place that is shown, from this one downwards.
   * @param {number} place @param {number} index @param {AddPart} add */
  addFrom(place, index, add) {
    while (place > 0 && !this.shape.nameOf(place)) place = calls.caller[place];
    const name = place > 0 ? this.shape.nameOf(place)
      : this.shape.roots(this.stacks[index]).at(place - 1);
    if (name) add(name, place, index, index + 1);
  }

  /** @param {number} place @param {number} first @param {number} end @param {AddPart} add */
  addCallees(place, first, end, add) {
    const {tops, shape} = this;
    if (place < 0) {
      add(shape.roots(this.stacks[first]).at(place) ?? 0, place + 1, first, end);
      return;
    }
    // In preorder, the call after a hidden one is its first callee.
    for (let call = place + 1; first < end;) {
      if (tops[first] < call) {
        first++;
      } else if (calls.end[call] <= tops[first]) {
        call = calls.end[call];
      } else if (shape.nameOf(call)) {
        const after = firstFrom(tops, calls.end[call], first, end);
        add(shape.nameOf(call), call, first, after);
        first = after;
      } else {
        call++;
      }
    }
  }
}

/** The first index in the stretch whose value is `least` or more.
 * @param {Int32Array} sorted @param {number} least @param {number} first @param {number} end */
function firstFrom(sorted, least, first, end) {
  if (sorted[end - 1] < least) return end;
  while (first < end) {
    const middle = (first + end) >>> 1;
    if (sorted[middle] < least) first = middle + 1;
    else end = middle;
  }
  return first;
}
