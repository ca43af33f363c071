import type { Surroundings } from "../src/chat/bridge";
import { approvalCard, proposalCard, questionCard } from "./cards";
import { announce, element } from "./dom";
import { setupCard } from "./setup";

/** Holds the cards. One that has not changed is left alone, so that it keeps the keyboard's focus. */
export class Dock {
  readonly root = element("div", "dock");
  private cards = new Map<string, HTMLElement | undefined>();

  constructor(private readonly onFocusLost: () => void) {}

  show({ server, model, choices, approvals, proposals }: Surroundings): void {
    const hadFocus = document.hasFocus() && this.root.contains(document.activeElement);
    const earlier = this.cards;
    this.cards = new Map();
    const keep = <T>(data: T, make: (data: T) => HTMLElement | undefined) => {
      const key = JSON.stringify(data);
      this.cards.set(key, earlier.get(key) ?? make(data));
    };
    keep({ server, model }, setupCard);
    if (choices) keep(choices, questionCard);
    for (const approval of approvals) keep(approval, approvalCard);
    for (const proposal of proposals) keep(proposal, proposalCard);

    for (const [key, card] of earlier) if (!this.cards.has(key)) card?.remove();
    [...this.cards.values()]
      .filter((card) => card !== undefined)
      .forEach((card, index) => {
        if (card.isConnected) return;
        this.root.insertBefore(card, this.root.children[index] ?? null);
        announce(card.ariaLabel ?? "");
      });
    if (hadFocus && !this.root.contains(document.activeElement)) this.onFocusLost();
  }
}
