// The tab with the innermost causes of a failure.

import { here } from "./address.js";
import { fill, html } from "./dom.js";
import { empty, pager, resourceLink } from "./parts.js";
import { Feed } from "./server.js";
import { badge } from "./states.js";

export function failuresTab(signal) {
  const feed = new Feed("failures", signal);
  const element = html("div");
  let drawn;

  async function load(place, head) {
    const found = await feed.read({ ...place, page: here().options.get("page") });
    const cards = found.items.map((failure) => card(failure, head));
    if (found !== drawn) fill(element, cards.length ? cards : empty("Nothing has failed"), pager(found));
    drawn = found;
  }

  return { element, load };
}

function card(
  { path, resource_type: type, status, reason, file, line, template_path: place, is_rolled_back: isUndone },
  head,
) {
  const where = [file && (line ? `${file}:${line}` : file), place && `in ${place}`].filter(Boolean).join(" ");
  return html(
    "article.panel.failure.failed",
    null,
    html(
      "header.title",
      null,
      html("h2", null, path.length ? resourceLink(path) : head.name),
      html("span.type", null, type),
      badge(status),
      isUndone && html("span.tag", null, "rolled back"),
    ),
    html("pre", null, reason),
    where && html("code.faint", null, where),
  );
}
