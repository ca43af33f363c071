/** The one-line rows of a transcript. */

import type { NoticeEvent, PhaseEvent } from "../src/protocol";
import { element, icon, iconButton, withAttributes } from "./dom";
import { host } from "./host";

const PHASE_ICONS = { bootstrap: "zap", plan: "checklist", execute: "play", reflect: "pulse", persist: "save" };

/** The server's lines start with an emoji for terminals. Here a theme icon takes its place. */
export function withoutEmoji(line: string): string {
  return line.replace(/^\p{Extended_Pictographic}\ufe0f?\s*/u, "");
}

export function statusLine({ phase, valence, explanation }: PhaseEvent, line: string): HTMLElement {
  const text = withoutEmoji(line).replaceAll(" | ", " · ");
  const words = element("span", "", text);
  if (valence !== null) {
    const number = `${valence < 0 ? "" : "+"}${valence}`;
    const label = `valence: ${number}`;
    const end = text.lastIndexOf(label) + label.length;
    const coloured = element("span", `valence ${valence > 0 ? "positive" : valence < 0 ? "negative" : ""}`, number);
    if (text.includes(label)) words.replaceChildren(text.slice(0, end - number.length), coloured, text.slice(end));
  }
  return withAttributes(element("div", `status ${phase}`, icon(PHASE_ICONS[phase]), words), {
    title: [text, explanation].filter(Boolean).join("\n\n"),
  });
}

export function noticeLine(level: NoticeEvent["level"], text: string): HTMLElement {
  return element("div", `notice ${level}`, icon(level), element("span", "", withoutEmoji(text)));
}

export function userMessage(text: string): HTMLElement {
  return element("div", "user", element("h2", "for-screen-readers", "You"), text);
}

export function rewindButtons(turnId: string): HTMLElement {
  const rewind = (fork: boolean) => () => host.postMessage({ type: "rewind", turnId, fork });
  return element(
    "div",
    "tools",
    iconButton("discard", "Rewind to here and edit", rewind(false)),
    iconButton("repo-forked", "Fork from here", rewind(true)),
  );
}

export function attachedNames(names: string[]): HTMLElement {
  const chips = names.map((name) => element("span", "chip attachment", element("span", "", name)));
  return element("div", "attachments", ...chips);
}

export function copyButton(answer: string): HTMLElement {
  return iconButton("copy", "Copy the answer", () => host.postMessage({ type: "copy", text: answer }));
}

/** A message that the model never got. Its text stays, to be sent again. */
export function notSentMessage(text: string): HTMLElement {
  return element("div", "user not-sent", noticeLine("warning", "Not sent"), text);
}
