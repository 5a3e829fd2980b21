// The page's elements. Names from the profile reach them as text alone.

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (element(id));
/** @param {string} name of a CSS variable that holds a colour of the current scheme */
export const themed = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** @param {string} tag @param {string} text */
export function textElement(tag, text, className = '') {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

/** @param {string} text @param {() => void} action */
export function button(text, action, className = '') {
  return Object.assign(textElement('button', text, className), {type: 'button', onclick: action});
}

/** Clears it, and gives a context in CSS pixels.
 * @param {string} id @param {number} width @param {number} height */
export function blankCanvas(id, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (element(id));
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '12px system-ui, sans-serif';
  return context;
}

export function hideTooltip() {
  element('tooltip').hidden = true;
}

/** @param {MouseEvent} event @param {string[]} lines */
export function showTooltip({clientX, clientY}, lines) {
  const tooltip = element('tooltip');
  tooltip.hidden = !lines.length;
  tooltip.replaceChildren(...lines.map((line) => textElement('div', line)));
  tooltip.style.left = '0';
  const {offsetWidth, offsetHeight} = tooltip;
  const fitsBelow = clientY + 18 + offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - offsetWidth - 8))}px`;
  tooltip.style.top = `${fitsBelow ? clientY + 18 : clientY - 10 - offsetHeight}px`;
}
