// The panel beside the graph, about the resource that is chosen.

import { here, linkTo, linkWith } from "./address.js";
import { fill, html } from "./dom.js";
import { facts, pathName, time } from "./parts.js";
import { Feed, Refusal } from "./server.js";
import { badge } from "./states.js";

export function detailsPanel(signal) {
  const feed = new Feed("resource", signal);
  const [top, rest] = [html("div"), html("div")];
  const element = html("aside.details", { hidden: true, "aria-label": "Resource" }, top, rest);
  let [shownKey, described] = [];

  // `key` is what the address names, which may have no card.
  async function show({ project }, card, key) {
    element.hidden = !key;
    if (key !== shownKey || !card) {
      [shownKey, described] = [key, null];
      fill(rest);
    }
    if (key)
      fill(
        top,
        heading(card?.path ?? [key]),
        card ? summary(card) : html("p.faint", null, "It is not in the graph."),
        links(card, key),
      );
    // Attributes can come from a cloud, so they are read again only when the state changes.
    if (!card || card.state === described) return;
    try {
      const found = await feed.read({ project, stack: card.stack_id, name: card.path.at(-1) });
      if (key !== shownKey) return;
      fill(rest, particulars(found));
      described = card.state;
    } catch (error) {
      if (!(error instanceof Refusal) || error.isPassing || error.status === 401) throw error;
      fill(rest, html("p.faint", null, error.message));
    }
  }

  return { element, show };
}

function heading(path) {
  const close = html("a.close", { href: linkWith({ resource: "" }), "aria-label": "Close" }, "×");
  return html("header", null, html("h2.name", null, pathName(path)), close);
}

function summary({ type, state, reason }) {
  return [html("p.type", null, type), html("p", null, badge(state)), reason && html("p.lines", null, reason)];
}

function links(card, key) {
  const events = linkTo({ ...here(), tab: "events" }, { find: card?.path.at(-1) ?? key.split("/").at(-1) });
  const nested = card?.nested_id && html("a.button", { href: linkTo({ stack: card.nested_id }) }, "Its stack");
  return html("p.group", null, html("a.button", { href: events }, "Its events"), nested);
}

function particulars({
  description,
  physical_id: id,
  updated_time: updated,
  required_by: users,
  properties,
  attributes,
}) {
  const values = (title, entries) =>
    entries?.length > 0 && [
      html("h3", null, title),
      facts(entries.map(({ name, text }) => [name, html("pre", null, text)])),
    ];
  return [
    description && html("p.faint.lines", null, description),
    facts([
      ["Physical id", id && html("code", null, id)],
      ["Changed", updated && time(updated)],
      ["Needed by", users],
    ]),
    values("Properties", properties),
    values("Attributes", attributes),
  ];
}
