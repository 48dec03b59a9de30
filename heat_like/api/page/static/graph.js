// The tab with a stack's graph. Its options: the `resource` that is chosen, whether `all` nested stacks are open, and
// those that `toggle` from that.

import { here, holdersOf, linkWith } from "./address.js";
import { detailsPanel } from "./details.js";
import { fill, html, svg } from "./dom.js";
import { Drawing } from "./drawing.js";
import { finder } from "./finder.js";
import { counted, empty, loading } from "./parts.js";
import { Feed } from "./server.js";
import { KIND_NAMES, kindOf, mark } from "./states.js";
import { Viewport } from "./viewport.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [ZOOM_STEP, PAN_STEP] = [1.4, 80];
const KEYS = "Arrow keys choose, Enter opens a nested stack, + and - zoom, 0 fits.";

export function graphTab(signal) {
  const [feed, drawing, details] = [new Feed("graph", signal), new Drawing(), detailsPanel(signal)];
  const listeners = { onclick, onkeydown };
  const frame = svg(
    "svg.graph",
    { tabindex: 0, role: "tree", "aria-label": `Graph. ${KEYS}`, ...listeners },
    drawing.element,
  );
  const viewport = new Viewport(frame, drawing.element, signal);
  const search = finder(signal, (path) =>
    linkWith({ resource: path.join("/"), toggle: toggled(holdersOf(path), true) }),
  );
  const [legend, openers, remark] = [html("div.chips"), html("div.group"), html("div.remark", null, loading())];
  const zoomers = html(
    "div.group.zoom",
    null,
    html("button.button", { "aria-label": "Zoom out", onclick: () => viewport.zoom(1 / ZOOM_STEP) }, "−"),
    html("button.button", { "aria-label": "Zoom in", onclick: () => viewport.zoom(ZOOM_STEP) }, "+"),
    html("button.button", { onclick: () => viewport.fit() }, "Fit"),
  );
  const canvas = html("div.canvas", null, frame, remark, html("p.keys", null, KEYS), zoomers);
  const stage = html("div.stage.panel", null, canvas, details.element);
  const element = html("div.graph-tab", null, html("div.tools", null, search.element, legend, openers), stage);
  let [loaded, revealed, lastToggled, lastClicked] = [];

  async function load(place, head) {
    const { options } = here();
    const shape = { all: options.get("all"), toggle: options.getAll("toggle") };
    const wanted = JSON.stringify([head.revision, shape]);
    search.place = place;
    if (wanted !== loaded) {
      const graph = await feed.read({ ...place, ...shape });
      drawing.show(graph);
      viewport.resize(graph);
      fill(legend, legendOf(graph.cards));
      fill(remark, remarkOn(graph, head));
      loaded = wanted;
    }
    const card = cardNamed(options.get("resource"));
    const opener = (label, all) => html("a.button", { href: linkWith({ all, toggle: "" }), "data-key": label }, label);
    fill(openers, drawing.cards.some((one) => one.size) && [opener("Open all", "yes"), opener("Close all", "")]);
    frame.setAttribute("aria-activedescendant", drawing.choose(card)?.id ?? "");
    const shown = details.show(place, card, options.get("resource"));
    // Only when the user has done something: the view stays put while the stack runs.
    const subject = revealed !== location.hash && (cardNamed(lastToggled) ?? card);
    if (subject) {
      viewport.reveal(subject.box);
      [revealed, lastToggled] = [location.hash, null];
    }
    await shown;
  }

  function cardNamed(resource) {
    return drawing.cards.find((card) => card.path.join("/") === resource);
  }

  function toggle(card) {
    if (!card?.size) return;
    lastToggled = card.path.join("/");
    location.hash = linkWith({ toggle: toggled([lastToggled], !card.is_open) });
  }

  function choose(card) {
    location.replace(linkWith({ resource: card?.path.join("/") }));
  }

  // The first click of two can move the drawing, so the second counts for the same card wherever it falls.
  function onclick({ target, detail: clicks }) {
    if (clicks > 1) return clicks === 2 && toggle(lastClicked);
    const [card, isOpener] = [drawing.cardAt(target), target.closest(".opener")];
    lastClicked = isOpener ? null : card;
    (isOpener ? toggle : choose)(card);
  }

  function onkeydown(event) {
    const [card, direction] = [cardNamed(here().options.get("resource")), DIRECTIONS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (direction && event.shiftKey) viewport.pan(...direction.map((sign) => -sign * PAN_STEP));
    else if (direction) choose(card ? drawing.neighbour(card, direction) : drawing.cards[0]);
    else if (event.key === "Enter") toggle(card);
    else if (event.key === "Escape") choose(null);
    else if (event.key === "0") viewport.fit();
    else if ("+=-".includes(event.key)) viewport.zoom(event.key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP);
    else return;
    event.preventDefault();
  }

  return { element, load };
}

// The option `toggle` with these nested stacks open, or closed.
function toggled(keys, areOpen) {
  const { options } = here();
  const others = options.getAll("toggle").filter((key) => !keys.includes(key));
  return areOpen === Boolean(options.get("all")) ? others : [...others, ...keys];
}

function legendOf(cards) {
  return Object.entries(KIND_NAMES).map(([kind, name]) => {
    const count = cards.filter((card) => kindOf(card.state) === kind).length;
    return count > 0 && html("span.key", null, mark(kind), name, html("b", null, count));
  });
}

function remarkOn({ cards, too_many: tooMany, edges_left_out: leftOut }, head) {
  if (!cards.length) {
    const why = tooMany ? "Too many resources to draw" : head.deletion_time ? "Nothing is left" : "No resources";
    return empty(why, tooMany > 0 && "The tab Resources lists them.");
  }
  const missing = [tooMany && counted(tooMany, "resource"), leftOut && counted(leftOut, "edge")].filter(Boolean);
  return (
    missing.length > 0 &&
    html("p.notice.waiting", null, `Too large to draw in full: ${missing.join(" and ")} left out.`)
  );
}
