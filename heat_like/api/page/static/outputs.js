// The tab with a stack's outputs and parameters. The server has masked the hidden ones, and made each value a text.

import { fill, html } from "./dom.js";
import { loading, table } from "./parts.js";
import { Feed } from "./server.js";

export function outputsTab(signal) {
  const feed = new Feed("outputs", signal);
  const element = html("div.values", null, loading());
  let drawn;

  async function load(place) {
    const found = await feed.read(place);
    if (found !== drawn) fill(element, section("Outputs", found.outputs), section("Parameters", found.parameters));
    drawn = found;
  }

  return { element, load };
}

function section(title, entries) {
  const list = entries.length ? table(["Name", "Value"], entries.map(row)) : html("p.faint", null, "There are none.");
  return html("section", { "aria-label": title }, html("h2", null, title), list);
}

function row({ name, description, text, error }) {
  return [
    [html("b.name", null, name), description && html("p.faint.lines", null, description)],
    error ? html("p.bad.lines", null, error) : html("pre", null, text),
  ];
}
