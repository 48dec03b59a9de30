// The tab with the steps of the last operation. Its options: `find`, `critical`, `page`, and the steps that `toggle`
// from the rule that those that failed or are on the critical path are open.

import { here, linkToResource, linkWith } from "./address.js";
import { fill, html } from "./dom.js";
import { chip, counted, duration, empty, loading, pager, pathName, searchBox } from "./parts.js";
import { Feed } from "./server.js";
import { kindOf, mark, stateName } from "./states.js";

const [PAGE_SIZE, MOST_TICKS, MOST_OPEN_CHILDREN] = [100, 6, 20];
const ROUND_SECONDS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800,
];

export function timelineTab(signal) {
  const feed = new Feed("timeline", signal);
  const [search, chips, summary, chart] = [
    searchBox("Find by name"),
    html("div.chips"),
    html("p"),
    html("div", null, loading()),
  ];
  let [timeline, revision, readAt] = [];

  async function load(place, head) {
    if (revision !== head.revision) {
      timeline = await feed.read(place);
      [revision, readAt] = [head.revision, performance.now()];
    }
    search.follow();
    draw();
  }

  function draw() {
    const { steps, states, is_running: isRunning } = timeline;
    const length = timeline.seconds + (isRunning ? (performance.now() - readAt) / 1000 : 0);
    const rows = visibleRows(steps);
    const page = Math.max(
      0,
      Math.min(parseInt(here().options.get("page")) || 0, Math.ceil(rows.length / PAGE_SIZE) - 1),
    );
    const shown = rows.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
    fill(chips, chip("critical", "only", html("span.swatch"), "Critical path only"));
    fill(
      summary,
      html("b", null, states.map(stateName).join(", ")),
      ` · ${duration(length)} · ${counted(steps.length, "step")}`,
    );
    fill(
      chart,
      shown.length ? grid(shown, length || 1) : nothing(timeline),
      pager({ page, page_size: PAGE_SIZE, total: rows.length }),
    );
  }

  const element = html("div", null, html("div.tools", null, search, chips, summary), chart);
  return { element, load, tick: () => timeline.is_running && draw() };
}

// `steps` has each step before those inside it. A search looks into the closed ones too.
function visibleRows(steps) {
  const { options } = here();
  const [find, toggles] = [options.get("find")?.toLowerCase(), options.getAll("toggle")];
  const isOnlyCritical = Boolean(options.get("critical"));
  const rows = [];
  let closedAt = Infinity;
  for (const step of steps) {
    if (step.depth > closedAt || (isOnlyCritical && !step.is_critical)) continue;
    const key = `${step.action} ${step.path.join("/")}`;
    const isOfInterest = (step.is_critical || step.status === "FAILED") && step.size <= MOST_OPEN_CHILDREN;
    const isOpen = (isOnlyCritical || isOfInterest) !== toggles.includes(key);
    const toggle = () => (toggles.includes(key) ? toggles.filter((other) => other !== key) : [...toggles, key]);
    if (!find) {
      closedAt = isOpen ? Infinity : step.depth;
      rows.push({ ...step, key, isOpen, toggle });
    } else if (`${step.path.join("/")} ${step.label}`.toLowerCase().includes(find)) {
      rows.push({ ...step, key, depth: 0, size: 0, shared: 0 });
    }
  }
  return rows;
}

function grid(rows, length) {
  const percent = (seconds) => `${(100 * seconds) / length}%`;
  const gap = ROUND_SECONDS.find((one) => length / one <= MOST_TICKS) ?? 3600 * Math.ceil(length / 3600 / MOST_TICKS);
  const tick = (_, index) =>
    html("span", { style: { left: percent(index * gap) } }, index ? duration(index * gap) : "0");
  const axis = html(
    "div.axis",
    { "aria-hidden": "true" },
    Array.from({ length: Math.ceil((0.9 * length) / gap) }, tick),
  );
  const titles = [html("div", null, "Step"), html("div.took", null, "Took"), axis];
  const steps = html(
    "ol",
    null,
    rows.map((step) => row(step, (step.end ?? length) - step.start, percent)),
  );
  return html("div.timeline.panel", { style: { "--gap": percent(gap) } }, html("header", null, titles), steps);
}

function row(step, seconds, percent) {
  const state = `${step.action}_${step.status}`;
  const kind = kindOf(`_${step.status}`);
  const name = step.path.slice(step.shared);
  const expander = {
    href: step.size > 0 && linkWith({ toggle: step.toggle() }),
    "aria-label": `Steps in ${step.path.join("/")}`,
    "aria-expanded": String(step.isOpen),
    "data-key": step.key,
  };
  const hint = [
    stateName(state),
    step.type,
    `from ${duration(step.start)}`,
    step.is_critical && "on the critical path",
    step.reason,
  ];
  const title = hint.filter(Boolean).join("\n");
  return html(
    `li.${kind}${step.is_critical ? ".critical" : ""}`,
    null,
    html(
      "div.step",
      { style: { "--depth": step.depth } },
      step.size > 0 ? html("a.expander", expander) : html("span.expander"),
      mark(kind),
      name.length > 0 &&
        html("a.name", { href: linkToResource(step.path), title: step.path.join("/") }, pathName(name)),
      html(
        "span.faint",
        null,
        step.label || step.action.toLowerCase(),
        step.size > 0 && ` · ${counted(step.size, "step")}`,
      ),
    ),
    html("div.took", null, duration(seconds)),
    html(
      "div.track",
      { title, role: "img" },
      html("div.span", { style: { left: percent(step.start), width: percent(seconds) } }),
    ),
  );
}

function nothing({ steps, is_too_long: isTooLong, is_running: isRunning }) {
  if (isTooLong) return empty("Too many steps to show", "Each nested stack has a timeline of its own.");
  return empty(
    steps.length ? "No step matches" : isRunning ? "No step has started yet" : "The last operation had no steps",
  );
}
