import type { Todo } from "../src/protocol";
import { element, icon, withAttributes } from "./dom";

const ICONS = { pending: "circle-large", doing: "arrow-circle-right", done: "pass" };

/** The model's to-do list. While its turn runs, it stays in sight at the top of the transcript. */
export class TodoList {
  readonly root = withAttributes(element("ul", "todos running"), { "aria-label": "To-do list" });

  show(todos: Todo[]): void {
    const rows = todos.map(({ text, state }) =>
      element("li", state, icon(ICONS[state]), element("span", "for-screen-readers", `${state}: `), text),
    );
    this.root.replaceChildren(...rows);
    // A list that is too long to be shown whole opens at the item in hand.
    this.root.scrollTop = (rows.find((row) => row.className === "doing")?.offsetTop ?? 0) - this.root.clientHeight / 2;
  }

  stop(): void {
    this.root.classList.remove("running");
  }
}
