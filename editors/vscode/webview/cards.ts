/** The cards that wait for a decision, above the prompt. */

import type { ProposalSummary, WaitingApproval } from "../src/chat/bridge";
import { lookOf } from "../src/checks";
import type { ApprovalResult, ProposedCheck } from "../src/protocol";
import { button, element, icon, iconButton, withAttributes } from "./dom";
import { host, run } from "./host";
import { highlight } from "./markdown";

const CHANGE_ICONS = { edit: "diff-modified", create: "diff-added", delete: "diff-removed", move: "diff-renamed" };

export function approvalCard({ id, kind, title, detail, always, accept, elsewhere }: WaitingApproval): HTMLElement {
  const choice = (style: string, label: string, decision: ApprovalResult["decision"]) =>
    button(
      style,
      (click) => {
        // The second half of a double click would answer the next question in the queue, unread.
        if (click.detail < 2) host.postMessage({ type: "decide", id, decision });
      },
      label,
    );
  const isQuestion = kind === "question";
  const body = element(isQuestion ? "p" : "pre", "detail");
  // A diff starts at its first file name: the lines before it are for git.
  if (kind === "edit" || kind === "accept")
    body.innerHTML = highlight(detail.replace(/^diff --git .*\n/gm, ""), "diff");
  else body.textContent = detail;
  // The first button never accepts, since that is where a habit clicks.
  const choices = accept
    ? [choice("primary", "Run without", "deny"), choice("secondary", accept, "accept")]
    : [
        choice("primary", isQuestion ? "Yes" : "Allow", "once"),
        !!always && choice("secondary", "Always", "always"),
        choice("secondary", isQuestion ? "No" : "Deny", "deny"),
      ];
  return card(
    "approval",
    title,
    element("header", "", icon(accept ? "diff" : isQuestion ? "question" : "shield"), element("strong", "", title)),
    element("p", "detail request", elsewhere ? `For “${elsewhere}”, outside this session` : ""),
    body,
    element("p", "detail always", always ? `Always allows ${always}.` : ""),
    element("footer", "", ...choices),
  );
}

/** The question itself is the transcript's last text. */
export function questionCard(choices: string[]): HTMLElement {
  const title = "Waiting for your answer";
  const choice = (text: string) =>
    button(
      "secondary",
      (click) => {
        if (click.detail < 2) host.postMessage({ type: "send", text, withFocus: false });
      },
      text,
    );
  return card(
    "question",
    title,
    element("header", "", icon("question"), element("strong", "", title)),
    element("p", "detail", choices.length ? "Choose one, or type your own below." : "Type it below."),
    element("footer", "", ...choices.map(choice)),
  );
}

export function proposalCard({
  id,
  request,
  files,
  incomplete,
  checks,
  notes,
  pipeline,
}: ProposalSummary): HTMLElement {
  const whole = { proposalId: id };
  const total = (key: "added" | "removed") => files.reduce((sum, file) => sum + file[key], 0);
  const proposed = `${files.length} ${files.length === 1 ? "file" : "files"} proposed`;
  const title = `${proposed}${pipeline ? ` by ${pipeline}` : ""}${incomplete ? ", incomplete" : ""}`;
  return card(
    "proposal",
    title,
    element("header", "", element("strong", "", title), counts(total("added"), total("removed"))),
    withAttributes(element("p", "detail request", request), { title: request }),
    element("ul", "", ...files.map((file) => fileRow(id, file))),
    ...notes.map((note) => element("p", "note", note.replaceAll("`", ""))),
    ...(checks.length ? checks : [undefined]).map((check) => checkRow(id, check)),
    element(
      "footer",
      "",
      button("primary", () => run("kognisant.review.open", whole), "Review"),
      button("secondary", () => run("kognisant.review.acceptAll", whole), "Accept all"),
      button("secondary", () => run("kognisant.review.rejectAll", whole), "Reject all"),
    ),
  );
}

function checkRow(proposalId: string, check: ProposedCheck | undefined): HTMLElement {
  const look = check ? lookOf(check) : { state: "none", icon: "beaker", label: "Check not run" };
  return element(
    "div",
    `check ${look.state}`,
    icon(look.icon),
    element("span", "", look.label),
    withAttributes(element("span", "command-line", check?.command), { title: check?.command ?? "" }),
    iconButton(check ? "refresh" : "play", check ? "Check again" : "Run the check", () =>
      run("kognisant.review.check", { proposalId }),
    ),
  );
}

function fileRow(proposalId: string, file: ProposalSummary["files"][number]): HTMLElement {
  const target = { proposalId, uri: file.uri };
  const path = file.newPath ?? file.path;
  const slash = path.lastIndexOf("/");
  const conflicts = file.conflicts > 0 && `${file.conflicts} ${file.conflicts === 1 ? "conflict" : "conflicts"}`;
  const open = button(
    `file ${file.change}`,
    () => run("kognisant.review.open", target),
    icon(CHANGE_ICONS[file.change]),
    element("span", "name", path.slice(slash + 1)),
    element("span", "folder", file.newPath ? `from ${file.path}` : path.slice(0, Math.max(slash, 0))),
    conflicts && element("span", "conflict", conflicts),
    counts(file.added, file.removed),
  );
  const label = `Review ${path}: ${file.change}, ${file.added} added, ${file.removed} removed${conflicts ? `, ${conflicts}` : ""}`;
  return element(
    "li",
    "",
    withAttributes(open, { "aria-label": label, title: path }),
    iconButton("check", `Accept ${path}`, () => run("kognisant.review.acceptFile", target)),
    iconButton("discard", `Reject ${path}`, () => run("kognisant.review.rejectFile", target)),
  );
}

function counts(added: number, removed: number): HTMLElement {
  return element(
    "span",
    "counts",
    element("span", "positive", `+${added}`),
    element("span", "negative", `−${removed}`),
  );
}

export function card(kind: string, label: string, ...children: HTMLElement[]): HTMLElement {
  return withAttributes(element("section", `card ${kind}`, ...children), { "aria-label": label });
}
