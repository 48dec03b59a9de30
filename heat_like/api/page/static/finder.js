// Finds a resource by name, in closed nested stacks too.

import { fill, html } from "./dom.js";
import { pathName, searchBox } from "./parts.js";
import { Feed, Refusal } from "./server.js";
import { kindOf, mark } from "./states.js";

const MOST_SHOWN = 8;

// `linkFor` gives the address that shows a resource. The caller sets `place` to the project and the stack.
export function finder(signal, linkFor) {
  const feed = new Feed("resources", signal);
  const [box, list] = [searchBox("Find a resource", search), html("div.found.panel", { hidden: true })];
  const close = () => (list.hidden = true);
  const onfocusout = (event) => element.contains(event.relatedTarget) || close();
  const element = html("div.finder", { onkeydown, onfocusout }, box, list);
  const self = { element, place: null };
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Safari gives no focus to a link

  async function search(find) {
    if (!find) return close();
    try {
      const { items, total } = await feed.read({ ...self.place, find });
      const rest = total > MOST_SHOWN ? `and ${total - MOST_SHOWN} more` : !total && "No resource matches";
      fill(list, items.slice(0, MOST_SHOWN).map(link), rest && html("p.faint", null, rest));
    } catch (error) {
      if (!(error instanceof Refusal)) return;
      fill(list, html("p.bad", null, error.message));
    }
    list.hidden = !element.contains(document.activeElement);
  }

  function link({ path, state }) {
    const onclick = () => document.querySelector(".graph").focus({ preventScroll: true });
    return html("a.name", { href: linkFor(path), onclick }, mark(kindOf(state)), html("span", null, pathName(path)));
  }

  async function onkeydown(event) {
    const stops = [box, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Escape") {
      box.focus();
      close();
    } else if (event.key === "Enter" && event.target === box && box.value) {
      await box.searchNow();
      list.querySelector("a")?.click();
    }
  }

  return self;
}
