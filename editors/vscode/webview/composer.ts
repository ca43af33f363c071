import type { Entry, Surroundings } from "../src/chat/bridge";
import { Attachments } from "./attachments";
import { button, element, icon, iconButton, withAttributes } from "./dom";
import { host, run } from "./host";
import { Suggestions } from "./suggestions";

const MOST_REMEMBERED = 50;

/** The prompt and the controls under it. */
export class Composer {
  readonly input = withAttributes(element("textarea", ""), { rows: "1", "aria-label": "Message" });
  readonly suggestions = new Suggestions(this.input);
  readonly attachments = new Attachments(this.input);
  private readonly focusName = element("span", "");
  private readonly focusChip = button(
    "chip attachment",
    () => this.attach(!this.withFocus),
    icon("file"),
    this.focusName,
  );
  private readonly modelName = element("span", "");
  private readonly modeName = element("span", "");
  private readonly stopButton = iconButton("debug-stop", "Stop (Esc)", () => host.postMessage({ type: "stop" }));
  readonly root = element(
    "div",
    "composer",
    this.suggestions.root,
    element("div", "attachments", this.focusChip, this.attachments.root),
    this.input,
    element(
      "div",
      "controls",
      withAttributes(
        button("chip mode", () => this.switchMode(), this.modeName),
        { title: "Switch between changing code and only planning" },
      ),
      withAttributes(
        button("chip model", () => run("kognisant.model.choose"), this.modelName, icon("chevron-down")),
        { title: "Choose a model" },
      ),
      this.stopButton,
      iconButton("send", "Send (Enter)", () => this.send()),
    ),
  );
  private sent = host.getState()?.sent ?? [];
  /** The text that the page came back with, until the user changes it. */
  private restored = host.getState()?.draft ?? "";
  /** How far back in `sent` the arrow keys have gone. */
  private recalled = 0;
  private withFocus = true;
  private mode: Surroundings["mode"] = "execute";

  constructor() {
    this.input.value = this.restored;
    this.input.addEventListener("input", () => this.keep());
    this.input.addEventListener("focus", () => host.postMessage({ type: "prefill", withFocus: this.withFocus }));
    this.input.addEventListener("keydown", (event) => {
      if (event.isComposing || !(this.suggestions.handle(event) || this.handle(event))) return;
      event.preventDefault();
      event.stopPropagation();
    });
    this.attach(true);
  }

  show({ model, mode, isRunning, focus, choices }: Surroundings): void {
    this.mode = mode;
    this.modelName.textContent = model ?? "Model";
    this.modeName.textContent = mode === "plan" ? "Plan" : "Execute";
    this.focusName.textContent = focus ?? "";
    this.focusChip.hidden = !focus;
    this.stopButton.hidden = !isRunning;
    this.root.classList.toggle("running", isRunning && !choices);
    if (choices) this.input.placeholder = "Type your answer; Esc stops";
    else this.input.placeholder = isRunning ? "Add a message; Esc stops" : "Ask, or describe a change";
  }

  /** VS Code stores a page's state seconds late, so the text that comes back may be the start of a message since sent. */
  dropRestoredIfSent(entries: Entry[]): void {
    const start = this.restored.trim();
    const isIt = (message: string | undefined) => message?.startsWith(start) && !this.sent.includes(message);
    if (!start || !entries.map(usersMessage).some(isIt)) return;
    this.input.value = "";
    this.keep();
  }

  /** What was being written stays, after it. */
  fill(text: string): void {
    this.input.value = [text, this.input.value].filter(Boolean).join("\n\n");
    this.keep();
  }

  private handle({ key, shiftKey }: KeyboardEvent): boolean {
    if (shiftKey) return false;
    if (key === "Enter") {
      this.send();
      return true;
    }
    return (key === "ArrowUp" && this.recall(1)) || (key === "ArrowDown" && this.recall(-1));
  }

  /** Only from an empty prompt or one that was recalled, so that it never replaces what is being written. */
  private recall(step: number): boolean {
    const at = (back: number) => (back ? this.sent.at(-back) : "");
    if (!this.input.value) this.recalled = 0;
    const text = this.recalled + step < 0 ? undefined : at(this.recalled + step);
    if (text === undefined || this.input.value !== at(this.recalled)) return false;
    this.recalled += step;
    this.input.value = text;
    return true;
  }

  private send(): void {
    const text = this.input.value.trim();
    if (!text) return;
    host.postMessage({ type: "send", text, withFocus: this.withFocus, ...this.attachments.take() });
    this.sent = [...this.sent.filter((each) => each !== text), text].slice(-MOST_REMEMBERED);
    this.input.value = "";
    this.suggestions.close();
    this.keep();
  }

  private switchMode(): void {
    host.postMessage({ type: "send", text: `/mode ${this.mode === "plan" ? "execute" : "plan"}`, withFocus: false });
  }

  private attach(withFocus: boolean): void {
    this.withFocus = withFocus;
    this.focusChip.ariaPressed = String(withFocus);
    this.focusChip.title = withFocus ? "Sent with your message. Click to leave it out." : "Left out. Click to send it.";
  }

  private keep(): void {
    this.restored = "";
    host.setState({ draft: this.input.value, sent: this.sent });
  }
}

function usersMessage(entry: Entry): string | undefined {
  if (entry.kind === "started") return entry.message;
  return entry.kind === "stored" && entry.entry.role === "user" ? entry.entry.text : undefined;
}
