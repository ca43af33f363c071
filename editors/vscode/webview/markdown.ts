import highlighter from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";
import { button, element, iconButton, withAttributes } from "./dom";
import { host } from "./host";

const PLACE = /(?<![\w./-])([\w./-]{1,200}\.[A-Za-z]\w{0,9}:\d+(?:-\d+)?)/;

/** The text is a model's: HTML stays text, an image becomes a link, and a link can only lead to the web. */
export const markdown = new MarkdownIt({ html: false, linkify: true, highlight }).disable("image");
// Or `main.py` would be a site in Paraguay.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (address) => /^https?:\/\//i.test(address);

export function highlight(code: string, language: string): string {
  return highlighter.getLanguage(language)
    ? highlighter.highlight(code, { language, ignoreIllegals: true }).value
    : markdown.utils.escapeHtml(code);
}

export function renderMarkdown(source: string): DocumentFragment {
  const template = document.createElement("template");
  template.innerHTML = markdown.render(source);
  const { content } = template;
  for (const link of content.querySelectorAll("a")) link.title = link.href;
  for (const block of content.querySelectorAll("pre")) {
    const send = (type: "copy" | "insert") => () => host.postMessage({ type, text: block.textContent });
    const tools = [iconButton("copy", "Copy", send("copy")), iconButton("insert", "Insert at cursor", send("insert"))];
    const frame = element("div", "code", element("div", "tools", ...tools));
    block.replaceWith(frame);
    frame.append(block);
  }
  linkPlaces(content);
  return content;
}

/** Makes each `path:line` open its file, in prose and in code spans. */
function linkPlaces(content: DocumentFragment): void {
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const node of texts.filter((each) => !each.parentElement?.closest("a, pre"))) {
    const parts = node.data.split(PLACE);
    if (parts.length === 1) continue;
    const link = (text: string) =>
      withAttributes(
        button("place", () => host.postMessage({ type: "openPlace", text }), text),
        { role: "link" },
      );
    node.replaceWith(...parts.map((part, index) => (index % 2 ? link(part) : part)));
  }
}
