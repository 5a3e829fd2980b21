// Finds the names, stacks and boxes that match the search.
import {calls, stacks, strings} from './data.js';
import {currentShape} from './shape.js';
import {derived, view} from './view.js';

/** Lower-case text matches either case. Throws on a bad regular expression.
 * @returns {(name: string) => boolean} */
function nameTest() {
  const query = view.search;
  const ignoresCase = query === query.toLowerCase();
  if (!view.regex) return (name) => (ignoresCase ? name.toLowerCase() : name).includes(query);
  const pattern = new RegExp(query, ignoresCase ? 'i' : '');
  return (name) => pattern.test(name);
}

/** A stack matches once, however many of its frames do. @param {boolean[]} names */
function matchingStacks(names) {
  const shape = currentShape();
  const aboveMatch = new Uint8Array(calls.end.length);
  for (let call = 1; call < aboveMatch.length;) {
    if (names[shape.nameOf(call)]) aboveMatch.fill(1, call, call = calls.end[call]);
    else call++;
  }
  return stacks.top.map((top, stack) =>
    aboveMatch[top] || Number(shape.roots(stack).some((name) => names[name])));
}

/** `found` is null without a search, and with a `fault` in it. */
export const currentSearch = derived(() => [view.search, view.regex, currentShape()], () => {
  if (!view.search) return {found: null, fault: ''};
  try {
    const test = nameTest();
    const names = strings.map((name, number) => number > 0 && test(name));
    return {found: {names, stacks: matchingStacks(names)}, fault: ''};
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return {found: null, fault: `Bad regular expression: ${error.message.split(': ').at(-1)}`};
  }
});
