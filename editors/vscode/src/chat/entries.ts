/** Keeps a transcript small. The extension and the chat's page both import this. */

import type { Event } from "../protocol";
import type { Entry } from "./bridge";

const MOST_OUTPUT_CHARACTERS = 20_000;

/** The end of a command's output, from the start of a line if there is one. */
export function newestOutput(output: string): string {
  if (output.length <= MOST_OUTPUT_CHARACTERS) return output;
  return `[…]\n${output.slice(-MOST_OUTPUT_CHARACTERS).replace(/^.*\n(?=.)/, "")}`;
}

/** A run of like events becomes one entry, so that a list grows with what is shown and not with its tokens. */
export function append(entries: Entry[], entry: Entry): void {
  const next = eventOf(entry);
  // Workers speak at once, each into a row of its own.
  const place = next?.workerId ? entries.findLastIndex((each) => isInRowOf(next, eventOf(each))) : entries.length - 1;
  const before = eventOf(entries[place]);
  const event = before && next && before.turnId === next.turnId && joined(before, next);
  if (event) entries[place] = { kind: "event", event };
  else entries.push(entry);
}

function eventOf(entry: Entry | undefined): Event | undefined {
  return entry?.kind === "event" ? entry.event : undefined;
}

function isInRowOf({ turnId, workerId }: Event, other: Event | undefined): boolean {
  return other?.turnId === turnId && (other.type === "worker" ? other.id : other.workerId) === workerId;
}

function joined(before: Event, next: Event): Event | undefined {
  if (before.workerId !== next.workerId) return undefined;
  if (before.type === "text" && next.type === "text") return { ...next, delta: before.delta + next.delta };
  if (before.type === "reasoning" && next.type === "reasoning")
    return { ...next, delta: before.delta + next.delta, steps: [...before.steps, ...next.steps] };
  if (before.type === "tool" && next.type === "tool" && before.callId === next.callId)
    return { ...next, output: newestOutput((before.output ?? "") + (next.output ?? "")) || null };
  return undefined;
}
