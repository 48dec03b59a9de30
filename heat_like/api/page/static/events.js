// The tab with the events of a stack and of its nested stacks, the newest first.

import { here, linkWith } from "./address.js";
import { fill, html } from "./dom.js";
import { empty, pageLink, pathName, resourceLink, searchBox, table, time } from "./parts.js";
import { Feed } from "./server.js";
import { badge, mark } from "./states.js";

export function eventsTab(signal) {
  const feed = new Feed("events", signal);
  const search = searchBox("A resource's exact name", (find) => location.replace(linkWith({ find, before: "" })));
  const [chips, list] = [html("div.chips"), html("div")];

  async function load(place, head) {
    const { options } = here();
    const { events, has_older: hasOlder } = await feed.read({ ...Object.fromEntries(options), ...place });
    const wantsFailures = Boolean(options.get("failed"));
    const href = linkWith({ failed: wantsFailures ? "" : "yes", before: "" });
    const rows = events.map((event) => row(event, head));
    const newest = pageLink("Newest", options.get("before") && { before: "" });
    const older = pageLink("Older", hasOlder && { before: events.at(-1).id });
    search.follow();
    fill(
      chips,
      html("a.chip", { href, "aria-current": wantsFailures && "true", "data-key": "failed" }, mark("failed"), "Failed"),
    );
    fill(
      list,
      rows.length ? table(["Time", "Resource", "State", "Reason"], rows) : empty("No event matches"),
      (hasOlder || options.get("before")) && html("nav.pager", { "aria-label": "Pages" }, newest, older),
    );
  }

  return { element: html("div", null, html("div.tools", null, search, chips), list), load };
}

function row({ seconds, path, state, reason, is_own: isOwn }, head) {
  const stack = () => [
    html("b.name", null, pathName(path.length ? path : [head.name])),
    html("span.tag", null, "stack"),
  ];
  return [time(seconds), isOwn ? stack() : resourceLink(path), badge(state), reason && html("p.lines", null, reason)];
}
