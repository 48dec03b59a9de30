// States, each with a shape of its own beside its colour.

import { html, svg } from "./dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";
const DISC = "M8 1a7 7 0 1 0 0 14A7 7 0 1 0 8 1";
// A ground and a sign, on 16 by 16.
const MARKS = {
  waiting: [RING, ""],
  running: [RING, "M8 4a4 4 0 0 1 0 8z"],
  complete: [DISC, "M4.9 8.2l2.1 2.1l4.1-4.4"],
  failed: ["M3 1.5h10l1.5 1.5v10l-1.5 1.5H3L1.5 13V3z", "M5.5 5.5l5 5m0-5l-5 5"],
  suspended: [DISC, "M6.3 5.4v5.2m3.4-5.2v5.2"],
  deleted: [DISC, "M5 8h6"],
};

export const KIND_NAMES = {
  failed: "Failed",
  running: "In progress",
  waiting: "Not started",
  complete: "Complete",
  suspended: "Suspended",
  deleted: "Deleted",
};

const COMPLETED = { INIT: "waiting", SUSPEND: "suspended", DELETE: "deleted", ROLLBACK: "failed" };

// As `state_of` in heat_like/pictures/states.py.
export function kindOf(state) {
  if (state.endsWith("_FAILED")) return "failed";
  if (state.endsWith("_IN_PROGRESS")) return "running";
  return COMPLETED[state.split("_")[0]] ?? "complete";
}

export function stateName(state) {
  return state === "INIT_COMPLETE" ? KIND_NAMES.waiting : state[0] + state.slice(1).toLowerCase().replaceAll("_", " ");
}

export function markShapes(kind) {
  const [ground, sign] = MARKS[kind];
  return [svg("path.ground", { d: ground }), sign ? svg("path.sign", { d: sign }) : null];
}

export function mark(kind) {
  return svg(`svg.mark.${kind}`, { viewBox: "0 0 16 16", "aria-hidden": "true" }, markShapes(kind));
}

export function badge(state) {
  return html(`span.badge.${kindOf(state)}`, { title: state }, mark(kindOf(state)), stateName(state));
}
