// The tab that lists the resources of a stack and of its nested stacks.

import { here } from "./address.js";
import { fill, html } from "./dom.js";
import { empty, kindChips, pager, resourceLink, searchBox, table } from "./parts.js";
import { Feed } from "./server.js";
import { badge } from "./states.js";

export function resourcesTab(signal) {
  const feed = new Feed("resources", signal);
  const [search, chips, list] = [searchBox("Find by name or type"), html("div.chips"), html("div")];

  async function load(place) {
    const { options } = here();
    const found = await feed.read({ ...Object.fromEntries(options), ...place });
    const nothing = options.get("find") || options.get("state") ? "No resource matches" : "This stack has no resources";
    const rows = found.items.map(row);
    search.follow();
    fill(chips, kindChips(found.counts));
    fill(list, rows.length ? table(["Resource", "State", "Type", "Reason"], rows) : empty(nothing), pager(found));
  }

  return { element: html("div", null, html("div.tools", null, search, chips), list), load };
}

function row({ path, state, type, reason }) {
  return [resourceLink(path), badge(state), html("span.type", null, type), reason && html("p.brief", null, reason)];
}
