// The table of methods, for the samples within the zoom.
import {changeOfShare, commonestShade, shadeAt, shades} from './colors.js';
import {calls, facts, stacks, strings} from './data.js';
import {button, element, textElement} from './dom.js';
import {chosenStacks} from './filter.js';
import {amount, counted, naturalOrder, percent, points, shareOf, withoutPackage} from './format.js';
import {goToMatch} from './navigate.js';
import {currentTree, isReversed, zoomedBox} from './scene.js';
import {currentSearch} from './search.js';
import {STARTUP_NAME, currentShape, isOfBase} from './shape.js';
import {pathStep} from './tree.js';
import {changeView, derived, view} from './view.js';

/**
 * `own` and `total` hold the profile's weight and then the base's.
 * @typedef {{name: number, own: number[], total: number[], mix: number[], lastStack: number}} Method
 * @typedef {{key: string, title: string, text: (method: Method) => string,
 *   rank: (method: Method) => number}} NumberColumn
 */

const ROWS_SHOWN = 300;

/** Beside the reversed graph, the table is its index, and so ignores that graph's zoom. */
const tableScope = () => (isReversed() ? currentTree().root : zoomedBox());

const currentMethods = derived(() => [tableScope()], () => {
  const shape = currentShape();
  /** @type {(Method | undefined)[]} */
  const methods = strings.map(() => undefined);
  tableScope().weights().forEach((weight, stack) => {
    const side = Number(isOfBase(stack));
    let own = weight;
    for (let call = weight ? stacks.top[stack] : 0; call; call = calls.caller[call]) {
      const name = shape.nameOf(call);
      if (!name) continue;
      const method = methods[name] ??=
        {name, own: [0, 0], total: [0, 0], mix: shades.map(() => 0), lastStack: -1};
      if (method.lastStack === stack) continue; // recursion counts once
      method.lastStack = stack;
      method.own[side] += own;
      method.total[side] += weight;
      method.mix[shadeAt(name, call, stack)] += weight;
      own = 0;
    }
  });
  return methods.filter((method) => method !== undefined).filter(({name}) => name !== STARTUP_NAME);
});

/** @param {'own' | 'total'} part @param {string} title @returns {NumberColumn} */
const shareColumn = (part, title) => ({
  key: part, title, rank: (method) => method[part][0],
  text: (method) => percent(method[part][0], chosenStacks().total),
});

/** @param {'own' | 'total'} part @param {string} key @param {string} title @returns {NumberColumn} */
const changeColumn = (part, key, title) => ({
  key, title, rank: ({[part]: [total, base]}) => Math.abs(changeOfShare(total, base)),
  text: ({[part]: [total, base]}) => points(changeOfShare(total, base)),
});

const NUMBER_COLUMNS = facts.base
  ? [shareColumn('own', 'Own'), changeColumn('own', 'change', 'Change'),
    shareColumn('total', 'Total'), changeColumn('total', 'total-change', 'Change')]
  : [shareColumn('own', 'Own'), shareColumn('total', 'Total')];

const sortKey = () => view.sort.replace(/^-/, '');

/** @param {{key: string, title: string}} column */
function headerCell({key, title}) {
  const cell = textElement('th', '', key === 'name' ? 'name' : '');
  if (key === sortKey()) {
    cell.ariaSort = (view.sort === key) === (key === 'name') ? 'ascending' : 'descending';
  }
  const sort = button(title, () => {
    changeView({sort: view.sort === key ? `-${key}` : key});
    element(`sort-${key}`).focus();
  });
  cell.append(Object.assign(sort, {id: `sort-${key}`}));
  return cell;
}

/** @param {Method} method */
function openMethod({name, own}) {
  if (own[0]) {
    changeView({tab: 'reversed', callers: pathStep(name), at: ''});
  } else {
    changeView({tab: 'graph', callers: '', search: strings[name], regex: '', at: ''});
    goToMatch(1);
  }
}

/** @param {Method} method */
function methodRow(method) {
  const row = document.createElement('tr');
  for (const {key, text} of NUMBER_COLUMNS) {
    const cell = row.appendChild(textElement('td', text(method)));
    if (key === 'own' || key === 'total') {
      cell.title = amount(method[key][0]);
      cell.style.setProperty('--share', `${100 * shareOf(method[key][0], chosenStacks().total)}%`);
    } else if (!/^.0\.00$/.test(text(method))) {
      cell.className = text(method).startsWith('+') ? 'grew' : 'shrank';
    }
  }
  const shade = commonestShade(method.mix);
  const swatch = Object.assign(textElement('span', '', 'swatch'), {title: shade.name});
  swatch.style.background = shade.color;
  const name = strings[method.name];
  const short = withoutPackage(name);
  const link = Object.assign(button(short, () => openMethod(method)), {title: name});
  if (short !== name) link.append(textElement('small', ` ${name.slice(0, -short.length - 1)}`));
  row.appendChild(textElement('td', '', 'name')).append(swatch, link);
  return row;
}

export const showMethods = derived(() => [currentMethods(), currentSearch(), view.sort], () => {
  const {found} = currentSearch();
  const rank = NUMBER_COLUMNS.find(({key}) => key === sortKey())?.rank ?? (() => 0);
  const methods = currentMethods().filter(({name}) => !found || found.names[name])
    .sort((a, b) => rank(b) - rank(a) ||
      naturalOrder(withoutPackage(strings[a.name]), withoutPackage(strings[b.name])));
  if (view.sort !== sortKey()) methods.reverse();
  element('columns').replaceChildren(
    ...[...NUMBER_COLUMNS, {key: 'name', title: 'Method'}].map(headerCell));
  element('rows').replaceChildren(...methods.slice(0, ROWS_SHOWN).map(methodRow));
  const more = methods.length - ROWS_SHOWN;
  element('more').textContent = more > 0 ? `${counted(more, 'more method')}. Search to find one.` : '';
});
