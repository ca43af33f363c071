/** Which words of a hunk have changed. */

import type { ProposedHunk } from "../protocol";

const MOST_PAIRS = 250_000;

export interface ChangedWord {
  /** Among the hunk's lines on that side. */
  line: number;
  start: number;
  end: number;
}

/** Gives none where most words differ, since marks on all of them say nothing. */
export function changedWords({ oldLines, newLines }: ProposedHunk): Record<"before" | "after", ChangedWord[]> {
  const [before, after] = [wordsOf(oldLines), wordsOf(newLines)];
  const none = { before: [], after: [] };
  if (!before.length || !after.length || before.length * after.length > MOST_PAIRS) return none;
  const width = after.length + 1;
  const lengths = new Uint16Array((before.length + 1) * width);
  const common = (i: number, j: number) => lengths[i * width + j] ?? 0;
  const isSame = (i: number, j: number) => before[i]?.text === after[j]?.text;
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--)
      lengths[i * width + j] = isSame(i, j) ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
  }
  if (common(0, 0) < Math.min(before.length, after.length) / 3) return none;
  const kept = new Set<ChangedWord | undefined>();
  for (let [i, j] = [0, 0]; i < before.length && j < after.length;) {
    if (isSame(i, j)) kept.add(before[i++]).add(after[j++]);
    else if (common(i + 1, j) >= common(i, j + 1)) i++;
    else j++;
  }
  return { before: runsOf(before, kept), after: runsOf(after, kept) };
}

function wordsOf(lines: string[]): (ChangedWord & { text: string })[] {
  return lines.flatMap((text, line) =>
    [...text.matchAll(/[\p{L}\p{N}_]+|\S/gu)].map(({ 0: word, index }) => ({
      line,
      start: index,
      end: index + word.length,
      text: word,
    })),
  );
}

/** Neighbours become one mark, with the spaces between them. */
function runsOf(words: ChangedWord[], kept: Set<ChangedWord | undefined>): ChangedWord[] {
  const runs: ChangedWord[] = [];
  words.forEach((word, index) => {
    if (kept.has(word)) return;
    const last = runs.at(-1);
    if (last?.line === word.line && !kept.has(words[index - 1])) last.end = word.end;
    else runs.push({ ...word });
  });
  return runs;
}
