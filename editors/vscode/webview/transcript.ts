import type { Entry } from "../src/chat/bridge";
import type { TranscriptEntry } from "../src/protocol";
import { announce, element, withAttributes } from "./dom";
import { attachedNames, copyButton, noticeLine, notSentMessage, rewindButtons, userMessage } from "./lines";
import { renderMarkdown } from "./markdown";
import { toolCard } from "./tool-box";
import { TurnView } from "./turn";

const NEAR_THE_END_PIXELS = 24;

export class Transcript {
  private readonly rows = element("div", "rows");
  readonly root = withAttributes(element("main", "transcript", this.rows), {
    role: "log",
    "aria-label": "Conversation",
    "aria-live": "off",
    tabindex: "0",
  });
  private readonly turns = new Map<string, TurnView>();
  private readonly messages = new Map<string, HTMLElement>();
  private follows = true;
  private lastTop = 0;

  constructor() {
    // It follows the answer until the reader scrolls up, and again once they are back at the end.
    this.root.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.root;
      if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PIXELS) this.follows = true;
      else if (scrollTop < this.lastTop) this.follows = false;
      this.lastTop = scrollTop;
    });
    const resizes = new ResizeObserver(() => {
      if (this.follows) this.root.scrollTop = this.root.scrollHeight;
    });
    resizes.observe(this.rows);
    resizes.observe(this.root);
  }

  show(entries: Entry[], replace: boolean): void {
    if (replace) {
      this.rows.replaceChildren();
      this.turns.clear();
      this.messages.clear();
      this.follows = true;
    }
    for (const entry of entries) this.add(entry, !replace);
  }

  private add(entry: Entry, isNews: boolean): void {
    switch (entry.kind) {
      case "stored":
        this.rows.append(storedRow(entry.entry));
        break;
      case "notice":
        this.rows.append(element("div", "markdown said", renderMarkdown(entry.text)));
        break;
      case "started":
        this.rows.querySelector(".retry")?.remove();
        this.messages.set(entry.turnId, this.rows.appendChild(userMessage(entry.message)));
        this.turns.set(entry.turnId, new TurnView(this.rows));
        this.follows = true;
        break;
      case "event":
        if (entry.event.type === "attached")
          [...this.messages.values()].at(-1)?.append(attachedNames(entry.event.names));
        else this.turns.get(entry.event.turnId ?? "")?.show(entry.event);
        break;
      case "ended": {
        const { turnId, result } = entry;
        // A message that joined another turn ends with that turn's result, which is shown already.
        if (result.turnId === turnId) {
          this.turns.get(turnId)?.end(result);
          if (!result.command) this.messages.get(turnId)?.append(rewindButtons(turnId));
          if (isNews) announce(result.error ?? (result.status === "cancelled" ? "Stopped." : result.text));
        }
        this.turns.delete(turnId);
        this.messages.delete(turnId);
      }
    }
  }
}

function storedRow({ role, text, turnId, attached }: TranscriptEntry): HTMLElement {
  switch (role) {
    case "user": {
      const row = userMessage(text);
      row.append(attachedNames(attached), ...(turnId ? [rewindButtons(turnId)] : []));
      return row;
    }
    case "assistant":
      return element(
        "div",
        "stored",
        element("div", "markdown", renderMarkdown(text)),
        element("div", "tools", copyButton(text)),
      );
    case "tool":
      return toolCard({ state: "stored", title: text, detail: "", uri: null, line: null });
    case "stopped":
      return element("div", "", element("div", "markdown", renderMarkdown(text)), noticeLine("info", "Cut short"));
    case "error":
      return noticeLine("error", text);
    case "denial":
      return noticeLine("warning", `Denied: ${text}`);
    case "notSent":
      return notSentMessage(text);
  }
}
