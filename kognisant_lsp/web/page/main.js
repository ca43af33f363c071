// The frame of the page: which view the address names, and keeping it up to date.

import { get, hasToken, Refused, setToken, takeTokenFromAddress } from "./api.js";
import { h, updateChildren } from "./dom.js";
import { logView } from "./log.js";
import { pipelinesView } from "./pipelines.js";
import { moveWithArrows, showTooltips } from "./pointing.js";
import { trendsView } from "./trends.js";
import { turnsView } from "./turns.js";
import { code, empty } from "./widgets.js";

/** @import { Summary, Turns } from "./types.js" */
/** @typedef {{ name: string, title: string, make: (turns: Summary[], rest: string[]) => Promise<HTMLElement> }} View */

/** @type {[View, ...View[]]} */
const VIEWS = [
  { name: "turns", title: "Turns", make: turnsView },
  { name: "trends", title: "Trends", make: trendsView },
  { name: "pipelines", title: "Pipelines", make: pipelinesView },
  { name: "log", title: "Log", make: logView },
];
const THEMES = ["auto", "light", "dark"];
const [BUSY_MS, IDLE_MS] = [400, 1000];

const page = /** @type {HTMLElement} */ (document.getElementById("page"));
const [bar, content] = [h("header.bar"), h("div")];
let project = "";
let latest = 0;
let timer = 0;

async function refresh() {
  clearTimeout(timer);
  const own = ++latest;
  const [, name, ...rest] = location.hash.split("/").filter(Boolean);
  const view = VIEWS.find((each) => each.name === name) ?? VIEWS[0];
  /** @type {HTMLElement | undefined} */
  let main;
  let [state, pause] = ["Live", IDLE_MS];
  try {
    const listed = /** @type {Turns} */ (await get("turns"));
    project = listed.project;
    if (listed.turns.some((turn) => turn.status === "running")) pause = BUSY_MS;
    main = await view.make(listed.turns, rest);
  } catch (error) {
    [state, main] = explained(error);
  }
  if (own !== latest) return; // The user has gone elsewhere meanwhile.
  showBar(view, state);
  main?.setAttribute("data-key", `${view.name} ${state}`);
  if (main) updateChildren(content, h("div", {}, main));
  if (state !== "Locked" && !document.hidden) timer = setTimeout(() => void refresh(), pause);
}

/**
 * Without a server, what is on the page stays there to be read.
 * @param {unknown} error
 * @returns {[string, HTMLElement | undefined]}
 */
function explained(error) {
  const status = error instanceof Refused ? error.status : undefined;
  if (status === 0) return ["Offline", undefined];
  if (status !== 401) return ["Failing", h("main", {}, empty("This cannot be shown", String(error)))];
  const advice = ["Open the address that ", code("/inspector"), " or ", code("kognisant-lsp serve"), " gave"];
  const field = h("input", { type: "password", name: "token", "aria-label": "Token", autocomplete: "off" });
  const title = hasToken() ? "That token is not this server's" : "This page needs its token";
  const form = h("form", {}, field, h("button.button", {}, "Unlock"));
  return ["Locked", h("main", {}, empty(title, advice, ", or enter ", code("KOGNISANT_TOKEN"), "."), form)];
}

/** @type {(view: View, state: string) => void} */
function showBar(view, state) {
  const theme = localStorage.getItem("theme") ?? "auto";
  const links = VIEWS.map(({ name, title }) =>
    h("a", { href: `#/${name}`, "aria-current": name === view.name && "page" }, title),
  );
  document.title = [view.title, project, "Kognisant"].filter(Boolean).join(" · ");
  updateChildren(
    bar,
    h(
      "div",
      {},
      h("span.brand", {}, h("img", { src: "icon.svg", alt: "" }), h("b", {}, "Kognisant"), h("bdi", {}, project)),
      h("nav", { "aria-label": "Views" }, links),
      h("span.state", { role: "status", "data-tone": state === "Live" ? "good" : "bad" }, state),
      h("button.button", { id: "theme" }, `Theme: ${theme}`),
    ),
  );
}

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
}

async function open() {
  takeTokenFromAddress();
  await refresh();
  const step = /^#\/turns\/\w+\/\d/.test(location.hash) ? page.querySelector(".step") : null;
  // Below a long waterfall, nothing would show that another step has been chosen.
  if (step) scrollBy(0, Math.max(0, step.getBoundingClientRect().top - innerHeight * 0.7));
  else scrollTo(0, 0);
}

addEventListener("click", ({ target }) => {
  if (!(target instanceof Element) || target.id !== "theme") return;
  const next = THEMES.indexOf(localStorage.getItem("theme") ?? "auto") + 1;
  localStorage.setItem("theme", THEMES[next] ?? "auto");
  applyTheme();
  void refresh();
});
addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(page.querySelector("input")?.value ?? "");
  void refresh();
});
addEventListener("hashchange", () => void open());
document.addEventListener("visibilitychange", () => void refresh());
page.append(bar, content);
applyTheme();
showTooltips(/** @type {HTMLElement} */ (document.getElementById("tooltip")));
moveWithArrows();
void open();
