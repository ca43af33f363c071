import type { ToPage } from "../src/chat/bridge";
import { Composer } from "./composer";
import { Dock } from "./dock";
import { announcer, element } from "./dom";
import { host } from "./host";
import { welcome } from "./setup";
import { toggleReasoning } from "./thought";
import { Transcript } from "./transcript";

const transcript = new Transcript();
const composer = new Composer();
const dock = new Dock(() => composer.input.focus());
const cost = element("p", "cost");
transcript.root.append(welcome());
document.body.append(transcript.root, dock.root, composer.root, cost, announcer);

window.addEventListener("message", ({ data: message }: MessageEvent<ToPage>) => {
  switch (message.type) {
    case "entries":
      transcript.show(message.entries, message.replace);
      if (message.replace) composer.dropRestoredIfSent(message.entries);
      break;
    case "surroundings":
      dock.show(message.surroundings);
      composer.show(message.surroundings);
      cost.textContent = message.surroundings.costLine?.replaceAll(" | ", " · ") ?? "";
      break;
    case "completions":
      composer.suggestions.show(message.text, message.completions);
      break;
    case "fillPrompt":
      composer.fill(message.text);
      break;
    case "attach":
      composer.attachments.addText(message.attachment);
      break;
    case "focusPrompt":
      composer.input.focus();
      break;
    case "toggleReasoning":
      toggleReasoning(transcript.root);
      break;
  }
});
window.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) host.postMessage({ type: "stop" });
});
host.postMessage({ type: "ready" });
