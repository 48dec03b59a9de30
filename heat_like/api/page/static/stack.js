// The screen of one stack. It polls only the head, and has its tab read again when the stack has a new event.
//
// A tab has an `element`, an async `load(place, head)`, and perhaps a `tick()` for each poll between loads.

import { here, linkTo } from "./address.js";
import { fill, html } from "./dom.js";
import { eventsTab } from "./events.js";
import { failuresTab } from "./failures.js";
import { graphTab } from "./graph.js";
import { outputsTab } from "./outputs.js";
import { empty, resourceLink, time } from "./parts.js";
import { resourcesTab } from "./resources.js";
import { Feed, Refusal } from "./server.js";
import { badge, kindOf, mark } from "./states.js";
import { timelineTab } from "./timeline.js";

const [BUSY_PAUSE, IDLE_PAUSE] = [1000, 4000];
const MOST_WAITS = 3;
const TABS = new Map([
  ["graph", graphTab],
  ["resources", resourcesTab],
  ["timeline", timelineTab],
  ["events", eventsTab],
  ["outputs", outputsTab],
  ["failures", failuresTab],
]);

export function stackScreen(signal) {
  const feed = new Feed("stack", signal);
  const [top, tabBar, body] = [html("header.head"), html("nav.tabs", { "aria-label": "Views" }), html("div.view")];
  const element = html("div.screen", null, top, tabBar, body);
  let [head, tab, loaded] = [];

  async function refresh(show) {
    // By its id once that is known: a deleted stack is not found by name.
    const latest = await feed.read({ project: here().project, stack: head?.id ?? here().stack });
    if (latest !== head) fill(top, headOf((head = latest)));
    show();
    const name = TABS.has(here().tab) ? here().tab : head.deletion_time ? "events" : "graph";
    const wanted = `${head.revision} ${location.hash}`;
    if (wanted === loaded) tab.tick?.();
    else {
      if (tab?.name !== name) open(name);
      document.title = `${head.stack_name} · ${name} · heat-like`;
      fill(
        tabBar,
        [...TABS.keys()].map((other) => tabLink(other, name, head)),
      );
      loaded = null;
      await load(tab);
      loaded = wanted;
    }
    return head.is_busy ? BUSY_PAUSE : IDLE_PAUSE;
  }

  function open(name) {
    tab?.stop.abort();
    const stop = new AbortController();
    tab = { name, stop, ...TABS.get(name)(AbortSignal.any([signal, stop.signal])) };
  }

  // The policy may allow a stack, and refuse one of its tabs.
  async function load({ element: view, load: read }) {
    if (view.parentNode !== body) fill(body, view);
    try {
      await read({ project: here().project, stack: head.id }, head);
    } catch (error) {
      if (!(error instanceof Refusal) || error.isPassing || error.status === 401) throw error;
      fill(body, empty("That cannot be shown", error.message));
    }
  }

  return { element, refresh };
}

function tabLink(name, current, head) {
  const hasFailed = name === "failures" && /_FAILED$|^ROLLBACK_/.test(head.stack_status);
  const attributes = { href: linkTo({ ...here(), tab: name }), "aria-current": name === current && "page" };
  return html("a", attributes, name[0].toUpperCase() + name.slice(1), hasFailed && mark("failed"));
}

function headOf(head) {
  const crumb = (stack, name) => [html("a", { href: linkTo({ stack }) }, name), html("span.faint", null, "/")];
  const [change, moment] = head.deletion_time
    ? ["Deleted", head.deletion_time]
    : [head.updated_time ? "Updated" : "Created", head.updated_time ?? head.creation_time];
  return [
    html(
      "div.title",
      null,
      html(
        "nav.crumbs",
        { "aria-label": "Place" },
        crumb("", "Stacks"),
        head.holders.map((one) => crumb(one.id, one.name)),
      ),
      html("h1", { title: `${head.stack_name}\n${head.id}` }, head.name),
      html("span", { role: "status" }, badge(head.stack_status)),
      html("span.faint.changed", null, `${change} `, time(moment)),
    ),
    head.description && html("p.brief.faint", { title: head.description }, head.description),
    notices(head),
  ];
}

function notices(head) {
  const notice = (kind, ...text) => html(`div.notice.${kind}`, null, mark(kind), html("p.brief", null, text));
  const waits = head.waiting
    .slice(0, MOST_WAITS)
    .map((wait, index) => [
      index > 0 && "; ",
      resourceLink(wait.resource.split("/")),
      ` waits for ${wait.waiting_for}`,
    ]);
  const more = head.waiting.length > MOST_WAITS && "; and more";
  const isRunning = kindOf(head.stack_status) === "running";
  return [
    head.deletion_time &&
      notice("deleted", "This stack is deleted. Its events and its timeline stay until it is purged."),
    head.stack_status.endsWith("_FAILED") && notice("failed", head.stack_status_reason),
    head.stack_status === "ROLLBACK_COMPLETE" && notice("failed", "The last operation was rolled back."),
    head.is_interrupted &&
      notice("suspended", "The process that ran this operation has died. It goes on when another takes it over."),
    // It is there throughout an operation, so that what is below it stays in place.
    (waits.length > 0 || isRunning) && notice("running", waits.length ? waits : head.stack_status_reason, more),
  ];
}
