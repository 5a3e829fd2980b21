// Numbers and names as the page words them.
import {facts} from './data.js';

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} part @param {number} whole */
export const shareOf = (part, whole) => (whole ? part / whole : 0);

/** @param {number} part @param {number} whole */
export const percent = (part, whole, digits = 2) =>
  `${(100 * shareOf(part, whole)).toFixed(digits)}%`;

/** @param {number} change of a share */
export const points = (change) => `${change < 0 ? '−' : '+'}${Math.abs(100 * change).toFixed(2)}`;

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${units[unit]}`;
}

/** @param {number} seconds */
export const timeSpan = (seconds) => scaled(seconds * 1e9, 1000, ['ns', 'µs', 'ms', 's']);

/** A weight in the profile's own unit. @param {number} weight */
export function amount(weight) {
  if (facts.unit === 'bytes') return scaled(weight, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  return facts.unit === 'ns' ? timeSpan(weight / 1e9) : counted(weight, 'sample');
}

/** @param {number} seconds from the start */
export function timeOfDay(seconds) {
  const date = new Date(facts.startedMs + 1000 * seconds);
  return date.toLocaleTimeString('en-GB', {
    hour: '2-digit', minute: '2-digit', second: '2-digit', fractionalSecondDigits: 3,
    timeZoneName: 'short',
  });
}

/** @param {string} name */
export const withoutPackage = (name) => name.replace(/^(?:[a-z]\w*\.)+(?=[A-Z])/, '');

/** Puts worker-2 before worker-10. */
export const naturalOrder = new Intl.Collator('en', {numeric: true}).compare;
