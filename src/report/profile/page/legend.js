// The keys to the colours, with the shares of the application, the JIT, the collector and the kernel.
import {ACTIVITIES, OTHER_VM, activities} from './activity.js';
import {GREW_COLOR, SAME_COLOR, SHRANK_COLOR, shadeNamed, shades} from './colors.js';
import {STATES, facts, frameTable, pauses, stacks} from './data.js';
import {element, textElement, themed} from './dom.js';
import {chosenStacks} from './filter.js';
import {percent} from './format.js';
import {hasStates} from './lanes.js';
import {isOfBase} from './shape.js';
import {kindColor} from './timeline.js';
import {derived} from './view.js';

/** @param {string} text @param {string} color */
function legendItem(text, color) {
  const swatch = textElement('span', '', 'swatch');
  swatch.style.background = color;
  const item = textElement('li', text);
  item.prepend(swatch);
  return item;
}

function frameColors() {
  if (facts.base) {
    return [legendItem('grew', GREW_COLOR), legendItem('same share', SAME_COLOR),
      legendItem('shrank', SHRANK_COLOR)];
  }
  const used = new Set(frameTable.slice(1).map(({shade}) => shade));
  if (stacks.reason.some(Boolean)) used.add(shadeNamed('incomplete'));
  return shades.filter((_, shade) => used.has(shade)).map(({name, color}) => legendItem(name, color));
}

export const showLegend = derived(() => [chosenStacks(), themed('paper')], () => {
  const {weights, total} = chosenStacks();
  const sums = ACTIVITIES.map(() => 0);
  weights.forEach((weight, stack) => { sums[activities[stack]] += isOfBase(stack) ? 0 : weight; });
  element('shares').replaceChildren(...ACTIVITIES.flatMap((name, i) =>
    (i === OTHER_VM && !sums[i] ? []
      : legendItem(`${name} ${percent(sums[i], total, 1)}`, kindColor(name)))));
  element('legend').replaceChildren(...frameColors());
  element('key').replaceChildren(
    ...(hasStates ? STATES.map((state) => legendItem(state, kindColor(state))) : []),
    ...(pauses.some(({isCollection}) => isCollection) ? [legendItem('GC pause', themed('pause'))] : []),
    ...(pauses.some(({isCollection}) => !isCollection) ? [legendItem('safepoint', themed('faint'))] : []));
});
