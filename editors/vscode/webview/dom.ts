type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

export function withAttributes<E extends Element>(target: E, attributes: Record<string, string>): E {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

export function icon(name: string): HTMLElement {
  const spin = name === "loading" ? " codicon-modifier-spin" : "";
  return withAttributes(element("span", `codicon codicon-${name}${spin}`), { "aria-hidden": "true" });
}

export function button(
  className: string,
  onClick: (event: MouseEvent) => void,
  ...children: Child[]
): HTMLButtonElement {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

export function iconButton(name: string, label: string, onClick: () => void): HTMLButtonElement {
  return withAttributes(button("icon-button", onClick, icon(name)), { title: label, "aria-label": label });
}

export const announcer = withAttributes(element("div", "for-screen-readers"), { "aria-live": "polite" });

/** A screen reader hears whole answers and questions, not every token. */
export function announce(text: string): void {
  announcer.append(element("p", "", text));
  if (announcer.childElementCount > 3) announcer.firstElementChild?.remove();
}
