import type { PageCommand, Surroundings } from "../src/chat/bridge";
import { describe } from "../src/server/state";
import { card } from "./cards";
import { button, element, icon } from "./dom";
import { run } from "./host";

/** What stands between the user and a first answer, if anything does. */
export function setupCard({ server, model }: Pick<Surroundings, "server" | "model">): HTMLElement | undefined {
  const title = describe(server);
  switch (server.kind) {
    case "starting":
    case "installing":
      return step("loading", title);
    case "noFolder":
      return step("folder", title, "", { "Open folder": "vscode.openFolder" });
    case "missing":
      return step("desktop-download", title, "It goes into a private Python environment, with its dependencies.", {
        "Install server": "kognisant.server.install",
      });
    case "failed":
      return step("error", "The server is not running.", title, {
        "Try again": "kognisant.server.restart",
        "Show output": "kognisant.server.showOutput",
      });
    case "running":
      if (model !== null) return undefined;
      return step("vm", "No model was found.", "Start Ollama, llama.cpp or LM Studio, or use one of these.", {
        "Embedded model": "kognisant.model.useEmbedded",
        "Hosted provider": "kognisant.model.addHosted",
        "Look again": "kognisant.model.choose",
      });
  }
}

function step(symbol: string, title: string, detail = "", choices: Record<string, PageCommand> = {}): HTMLElement {
  const buttons = Object.entries(choices).map(([label, command], index) =>
    button(index ? "secondary" : "primary", () => run(command), label),
  );
  const header = element("header", "", icon(symbol), element("strong", "", title));
  return card("setup", title, header, element("p", "detail", detail), element("footer", "", ...buttons));
}

export function welcome(): HTMLElement {
  const key = navigator.userAgent.includes("Mac") ? "⌘I" : "Ctrl+I";
  const tips = { "@": "attaches context", "/": "lists the commands", [key]: "asks in the editor", Esc: "stops a turn" };
  return element(
    "div",
    "welcome",
    icon("sparkle"),
    element("h1", "", "What shall we change?"),
    element(
      "p",
      "",
      "Kognisant works on a private draft while you keep typing. Only what you accept reaches your files.",
    ),
    element(
      "dl",
      "",
      ...Object.entries(tips).flatMap(([keys, does]) => [
        element("dt", "", element("kbd", "", keys)),
        element("dd", "", does),
      ]),
    ),
    element(
      "p",
      "",
      button("secondary", () => run("kognisant.openWalkthrough"), "Get Started"),
    ),
  );
}
