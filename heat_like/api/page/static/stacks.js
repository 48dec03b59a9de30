// The screen that lists a project's stacks.

import { here, linkTo } from "./address.js";
import { fill, html } from "./dom.js";
import { chip, empty, kindChips, pager, searchBox, table, time } from "./parts.js";
import { Feed } from "./server.js";
import { badge } from "./states.js";

const [BUSY_PAUSE, IDLE_PAUSE] = [2000, 5000];

export function stacksScreen(signal) {
  const feed = new Feed("stacks", signal);
  const [search, chips, list] = [searchBox("Find by name or tag"), html("div.chips"), html("div")];
  const element = html("div.screen", null, html("h1", null, "Stacks"), html("div.tools", null, search, chips), list);
  let drawn;

  async function refresh(show) {
    const { project, options } = here();
    const found = await feed.read({ ...Object.fromEntries(options), project });
    if (found !== drawn) {
      drawn = found;
      document.title = `Stacks · ${project} · heat-like`;
      search.follow();
      fill(chips, kindChips(found.counts), chip("deleted", "yes", "With deleted stacks"));
      const rows = found.items.map(row);
      fill(
        list,
        rows.length ? table(["Stack", "State", "Changed", "Description"], rows) : nothing(options),
        pager(found),
      );
    }
    show();
    return found.counts.running ? BUSY_PAUSE : IDLE_PAUSE;
  }

  return { element, refresh };
}

function row(stack) {
  const hasFailed = stack.state.endsWith("_FAILED");
  return [
    [
      html("a.name", { href: linkTo({ stack: stack.id }) }, stack.name),
      stack.tags.map((tag) => html("span.tag", null, tag)),
    ],
    badge(stack.state),
    time(stack.changed),
    html(hasFailed ? "p.brief.bad" : "p.brief.faint", null, hasFailed ? stack.reason : stack.description),
  ];
}

function nothing(options) {
  if (options.get("find") || options.get("state")) return empty("No stack matches");
  return empty("This project has no stacks", "Create one: ", html("code", null, "heat-like stack create NAME -t FILE"));
}
