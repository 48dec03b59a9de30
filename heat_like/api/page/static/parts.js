// What several views are made of.

import { here, linkToResource, linkWith } from "./address.js";
import { html } from "./dom.js";
import { KIND_NAMES, mark } from "./states.js";

const DAY = { year: "numeric", month: "short", day: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const DAY_AND_CLOCK = new Intl.DateTimeFormat(undefined, { ...DAY, ...CLOCK });
const EXACT = new Intl.DateTimeFormat(undefined, { ...DAY, ...CLOCK, fractionalSecondDigits: 3 });
const TYPING_PAUSE = 200;

// `moment` is a text as in the REST API, or exact seconds.
export function time(moment) {
  const isExact = typeof moment === "number";
  const date = new Date(isExact ? moment * 1000 : moment);
  const inUtc = date.toISOString();
  return html("time", { datetime: inUtc, title: inUtc }, (isExact ? EXACT : DAY_AND_CLOCK).format(date));
}

export function duration(seconds) {
  if (seconds < 0.0005) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  const [large, small, units] = whole < 3600 ? [whole, 60, ["min", "s"]] : [Math.round(whole / 60), 60, ["h", "min"]];
  return `${Math.floor(large / small)} ${units[0]}${large % small ? ` ${large % small} ${units[1]}` : ""}`;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function empty(title, ...details) {
  return html("div.empty", null, html("h2", null, title), html("p", null, details));
}

export function loading() {
  return html("p.empty.late", null, "Loading…");
}

// In a narrow window each row becomes a block.
export function table(titles, rows) {
  const head = html(
    "thead",
    null,
    html(
      "tr",
      null,
      titles.map((title) => html("th", { scope: "col" }, title)),
    ),
  );
  const body = rows.map((cells) =>
    html(
      "tr",
      null,
      cells.map((cell) => html("td", null, cell)),
    ),
  );
  return html("div.panel", null, html("table", null, head, html("tbody", null, body)));
}

// Entries without a value are left out.
export function facts(entries) {
  const given = entries.filter(([, value]) => value);
  const pair = ([name, value]) => html("div", null, html("dt", null, name), html("dd", null, value));
  return html("dl.facts", null, given.map(pair));
}

export function pathName(path) {
  const holders = path.slice(0, -1).map((name) => [html("bdi", null, name), "/"]);
  return [html("span.faint", null, holders), html("bdi", null, path.at(-1))];
}

export function resourceLink(path) {
  return html("a.name", { href: linkToResource(path) }, pathName(path));
}

// Calls `search` once the typing pauses. By default that sets the option `find`, and `follow` shows its value.
export function searchBox(label, search = (find) => location.replace(linkWith({ find, page: "" }))) {
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(box.searchNow, TYPING_PAUSE);
  };
  const box = html("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: "false", oninput });
  box.searchNow = () => {
    clearTimeout(timer);
    return box.isConnected && search(box.value);
  };
  box.follow = () => document.activeElement === box || (box.value = here().options.get("find") ?? "");
  return box;
}

// A link that sets an option, or takes it away again.
export function chip(option, value, ...children) {
  const isOn = here().options.get(option) === value;
  const href = linkWith({ [option]: isOn ? "" : value, page: "" });
  return html("a.chip", { href, "aria-current": isOn && "true", "data-key": `${option} ${value}` }, children);
}

export function kindChips(counts) {
  const kinds = Object.keys(KIND_NAMES).filter((kind) => counts[kind] || here().options.get("state") === kind);
  return kinds.map((kind) => chip("state", kind, mark(kind), KIND_NAMES[kind], html("b", null, counts[kind] ?? 0)));
}

export function pageLink(label, changes) {
  if (!changes) return html("span.button", { "aria-disabled": "true" }, label);
  return html("a.button", { href: linkWith(changes), "data-key": label, onclick: () => scrollTo(0, 0) }, label);
}

// `page` counts from 0.
export function pager({ page, page_size: size, total }) {
  const [first, last] = [page * size + 1, Math.min(total, (page + 1) * size)];
  return (
    total > size &&
    html(
      "nav.pager",
      { "aria-label": "Pages" },
      html("span.faint", null, `${first}–${last} of ${total}`),
      pageLink("Previous", page > 0 && { page: page - 1 }),
      pageLink("Next", last < total && { page: page + 1 }),
    )
  );
}
