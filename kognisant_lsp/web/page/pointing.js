// Tooltips, for the pointer and the keyboard alike, and the arrow keys within lists and charts.

import { h, isStyled } from "./dom.js";

const MOVES = new Map([
  ["ArrowDown", 1],
  ["ArrowRight", 1],
  ["ArrowUp", -1],
  ["ArrowLeft", -1],
  ["End", Infinity],
  ["Home", -Infinity],
]);
const GAP = 12;

/**
 * An element's `data-tip` has a title and then lines, in which a tab sets a value apart.
 * @param {HTMLElement} tooltip
 */
export function showTooltips(tooltip) {
  /** @type {(target: EventTarget | null, x: number, above: number, below: number) => void} */
  function show(target, x, above, below) {
    const tip = target instanceof Element && target.closest("[data-tip]")?.getAttribute("data-tip");
    tooltip.hidden = !tip;
    if (!tip) return;
    const lines = tip.split("\n").map((line) =>
      h(
        "p",
        {},
        line.split("\t").map((part) => h("span", {}, part)),
      ),
    );
    tooltip.replaceChildren(...lines);
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    tooltip.style.left = `${Math.max(0, Math.min(x + GAP, document.documentElement.clientWidth - width - GAP))}px`;
    tooltip.style.top = `${below + GAP + height < innerHeight ? below + GAP : Math.max(0, above - GAP - height)}px`;
  }

  function showFocused() {
    const focused = document.querySelector(":focus-visible");
    const box = focused?.getBoundingClientRect() ?? new DOMRect();
    show(focused, box.left + box.width / 2, box.top, box.bottom - GAP / 2);
  }

  addEventListener("pointermove", (event) => show(event.target, event.clientX, event.clientY, event.clientY));
  addEventListener("focusin", showFocused);
  addEventListener("scroll", showFocused, true);
  addEventListener("focusout", () => (tooltip.hidden = true));
  addEventListener("hashchange", () => (tooltip.hidden = true));
  addEventListener("keydown", (event) => (tooltip.hidden ||= event.key === "Escape"));
  document.documentElement.addEventListener("pointerleave", () => (tooltip.hidden = true));
}

/** A `data-group` is one stop for Tab, and the arrows move among its items. */
export function moveWithArrows() {
  addEventListener("keydown", (event) => {
    const move = MOVES.get(event.key);
    if (!move || event.altKey || event.metaKey || !(event.target instanceof Element)) return;
    const items = [...(event.target.closest("[data-group]")?.querySelectorAll("[tabindex]") ?? [])];
    const next = items[Math.max(0, Math.min(items.length - 1, items.indexOf(event.target) + move))];
    if (!isStyled(next)) return;
    event.preventDefault();
    next.focus();
  });
}
