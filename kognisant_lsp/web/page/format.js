// Numbers and times as the page writes them.

/** @param {number} ms */
export function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${String(seconds % 60).padStart(2, "0")}s`;
  return `${Math.floor(seconds / 3600)}h ${String(Math.floor(seconds / 60) % 60).padStart(2, "0")}m`;
}

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} value */
export const signed = (value) => (value > 0 ? `+${value}` : String(value).replace("-", "−"));

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => `${whole ? Number(((100 * part) / whole).toFixed(3)) : 0}%`;

/** @param {import("./types.js").Step | import("./types.js").Turn} used */
export function tokensUsed({ input_tokens: input, output_tokens: output, cached_tokens: cached, is_estimate }) {
  if (input === null) return false;
  const about = is_estimate ? "~" : "";
  const share = cached && input ? ` (${Math.round((100 * cached) / input)}% cached)` : "";
  return `${about}${number(input)} in${share}, ${about}${number(output ?? 0)} out`;
}

/**
 * With its day, unless that is today.
 * @param {string | number | null} when ISO 8601, or seconds since the epoch.
 */
export function moment(when) {
  if (!when) return "–";
  const date = new Date(typeof when === "number" ? when * 1000 : when);
  const isToday = date.toDateString() === new Date().toDateString();
  /** @type {Intl.DateTimeFormatOptions} */
  const rest = isToday ? { second: "2-digit" } : { month: "short", day: "numeric" };
  return date.toLocaleString("en", { hour: "2-digit", minute: "2-digit", hourCycle: "h23", ...rest });
}

/**
 * Round values from 0 up to at least `most`.
 * @param {number} most Milliseconds.
 */
export function timeTicks(most) {
  const seconds = [0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
  const step = 1000 * (seconds.find((each) => each * 6000 >= most) ?? 3600 * Math.ceil(most / 21_600_000));
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, index) => {
    const value = index * step;
    const [size, unit] = step < 500 ? [1, "ms"] : step < 60_000 ? [1000, "s"] : [60_000, "min"];
    return { value, label: value ? `${value / size} ${unit}` : "0" };
  });
}
