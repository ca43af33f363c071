// Making elements, and bringing those on the page up to date. A string always becomes a text node.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * An attribute whose name starts with `--` sets that CSS property.
 * @param {string} selector A tag and its classes, as in `p.note`.
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, attributes, children);
}

/** @type {(selector: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export function svg(selector, attributes = {}, ...children) {
  const [tag = "g", ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {string[]} classes
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, classes, attributes, children) {
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, String(value));
  }
  // What is left out keeps its place, so that its neighbours are matched with their old selves.
  for (const child of children.flat())
    element.append(child instanceof Node ? child : child || child === 0 ? String(child) : "");
  return element;
}

/**
 * Change `old` to look like `fresh`. Focus, scrolling, selected text and what the user has unfolded all stay.
 * @param {Node} old
 * @param {Node} fresh
 */
export function updateChildren(old, fresh) {
  const wanted = new Set([...fresh.childNodes].map(keyOf));
  for (const child of [...old.childNodes]) if (keyOf(child) && !wanted.has(keyOf(child))) child.remove();
  const byKey = new Map([...old.childNodes].map((child) => [keyOf(child), child]));
  let cursor = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = keyOf(child) ? byKey.get(keyOf(child)) : cursor && !keyOf(cursor) ? cursor : undefined;
    if (match && match === cursor) cursor = cursor.nextSibling;
    else if (match) old.insertBefore(match, cursor);
    if (!match) old.insertBefore(child, cursor);
    else if (match.nodeName === child.nodeName) update(match, child);
    else match.replaceWith(child);
  }
  while (cursor?.nextSibling) cursor.nextSibling.remove();
  cursor?.remove();
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}

/** @type {(old: Node, fresh: Node) => void} */
function update(old, fresh) {
  if (!isStyled(old) || !isStyled(fresh)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    // The page's policy forbids setting the attribute, but not the object.
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
}

/** @param {unknown} node */
export function isStyled(node) {
  return node instanceof HTMLElement || node instanceof SVGElement;
}
