/** The one-line rows of a transcript. */

import type { NoticeEvent, PhaseEvent } from "../src/protocol";
import { element, icon, withAttributes } from "./dom";

const PHASE_ICONS = { bootstrap: "zap", plan: "checklist", execute: "play", reflect: "pulse", persist: "save" };

/** The server's lines start with an emoji for terminals. Here a theme icon takes its place. */
export function withoutEmoji(line: string): string {
  return line.replace(/^\p{Extended_Pictographic}\ufe0f?\s*/u, "");
}

export function statusLine(phase: PhaseEvent["phase"], line: string): HTMLElement {
  const text = withoutEmoji(line).replaceAll(" | ", " · ");
  const [before, valence, after] = text.split(/(?<=valence: )([+-]\d+)/);
  const sign = Number(valence) > 0 ? "positive" : Number(valence) < 0 ? "negative" : "";
  const words = element("span", "", before, valence && element("span", `valence ${sign}`, valence), after);
  return withAttributes(element("div", `status ${phase}`, icon(PHASE_ICONS[phase]), words), { title: text });
}

export function noticeLine(level: NoticeEvent["level"], text: string): HTMLElement {
  return element("div", `notice ${level}`, icon(level), element("span", "", withoutEmoji(text)));
}

export function userMessage(text: string): HTMLElement {
  return element("div", "user", element("h2", "for-screen-readers", "You"), text);
}
