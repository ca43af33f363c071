/**
 * A proposal's new lines as HTML for a comment. VS Code colours a code fence but marks nothing in it, and lets HTML
 * have only a span's colours, so the colours of the default themes are set here.
 */

import highlighter from "highlight.js/lib/common";
import * as vscode from "vscode";
import type { ProposedHunk } from "../protocol";
import { type ChangedWord, changedWords } from "../review/words";

const MOST_LINES = 80;
const MOST_PADDED_COLUMNS = 100;
/** About as much as the line numbers take beyond a comment's own margin. */
const GUTTER = " ".repeat(5);
const NEW_LINE = "var(--vscode-diffEditor-insertedLineBackground)";
const NEW_WORD = "var(--vscode-diffEditor-insertedTextBackground)";
const PLAIN = "var(--vscode-editor-foreground)";
/** Light, then dark. */
const COLOURS: [RegExp, string, string][] = [
  [/comment|quote/, "#008000", "#6a9955"],
  [/string|regexp/, "#a31515", "#ce9178"],
  [/number/, "#098658", "#b5cea8"],
  [/keyword/, "#af00db", "#c586c0"],
  [/literal|language_/, "#0000ff", "#569cd6"],
  [/class_|type/, "#267f99", "#4ec9b0"],
  [/title|built_in|meta/, "#795e26", "#dcdcaa"],
  [/attr|property|variable|params/, "#001080", "#9cdcfe"],
];
const LANGUAGES: Record<string, string> = { shellscript: "bash", javascriptreact: "jsx", typescriptreact: "tsx" };

interface Row {
  text: string;
  isNew: boolean;
  words: ChangedWord[];
}

export function escaped(text: string): string {
  return text.replace(/[&<>"[\]`\\\r\n]/g, (each) => `&#${each.charCodeAt(0)};`);
}

/** The text from the first hunk to the last as it would be, or undefined if that is too long to show at the code. */
export function newLinesAsHtml(document: vscode.TextDocument, hunks: ProposedHunk[]): string | undefined {
  const rows = hunks.flatMap((hunk, index): Row[] => {
    const from = hunks[index - 1]?.endLine ?? hunk.startLine;
    const between = document
      .getText(new vscode.Range(from, 0, hunk.startLine, 0))
      .split(/\r?\n/)
      .slice(0, -1);
    const { after } = changedWords(hunk);
    return [
      ...between.map((text) => ({ text, isNew: false, words: [] })),
      ...hunk.newLines.map((text, line) => ({ text, isNew: true, words: after.filter((word) => word.line === line) })),
    ];
  });
  if (rows.length > MOST_LINES) return undefined;
  if (!rows.length) return "";
  const colours = coloursOf(rows.map((row) => row.text).join("\n"), document.languageId);
  const width = Math.min(MOST_PADDED_COLUMNS, Math.max(...rows.map((row) => row.text.length)) + 1);
  let offset = 0;
  const lines = rows.map((row) => {
    const own = colours.slice(offset, offset + row.text.length);
    offset += row.text.length + 1;
    const html = coloured(row, own) + " ".repeat(Math.max(0, width - row.text.length));
    return row.isNew ? `<span style="background-color:${NEW_LINE};">${html}</span>` : html;
  });
  return `<pre>${lines.map((line) => GUTTER + line).join("\n")}</pre>`;
}

function coloured({ text, words }: Row, colours: string[]): string {
  const styleAt = (at: number) => {
    const isMarked = words.some(({ start, end }) => start <= at && at < end);
    return `color:${colours[at] ?? PLAIN};${isMarked ? `background-color:${NEW_WORD};` : ""}`;
  };
  let html = "";
  for (let [start, end] = [0, 1]; start < text.length; end++) {
    if (end < text.length && styleAt(end) === styleAt(start)) continue;
    html += `<span style="${styleAt(start)}">${escaped(text.slice(start, end))}</span>`;
    start = end;
  }
  return html;
}

/** One for each character of the code. */
function coloursOf(code: string, languageId: string): string[] {
  const language = LANGUAGES[languageId] ?? languageId;
  if (!highlighter.getLanguage(language)) return [];
  const { Light, HighContrastLight } = vscode.ColorThemeKind;
  const column = [Light, HighContrastLight].includes(vscode.window.activeColorTheme.kind) ? 1 : 2;
  const open: string[] = [];
  const colours: string[] = [];
  const html = highlighter.highlight(code, { language, ignoreIllegals: true }).value;
  for (const [piece, classes] of html.matchAll(/<span class="([^"]*)">|<\/span>|&[#\w]+;|[^]/g)) {
    if (classes !== undefined) open.push(COLOURS.find(([kind]) => kind.test(classes))?.[column] ?? PLAIN);
    else if (piece === "</span>") open.pop();
    else colours.push(open.at(-1) ?? PLAIN);
  }
  return colours;
}
