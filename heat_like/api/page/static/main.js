// Signs in, and keeps the screen that the address names up to date.
//
// A screen has an `element`, and an async `refresh(show)`, which calls `show` once there is something to see, and
// gives the milliseconds until it wants the next.

import { account, signIn } from "./account.js";
import { here, linkTo } from "./address.js";
import { fill, html } from "./dom.js";
import { empty, loading } from "./parts.js";
import { Feed, Refusal, poll, token } from "./server.js";
import { stackScreen } from "./stack.js";
import { stacksScreen } from "./stacks.js";

const [PAUSE_AFTER_TROUBLE, PAUSE_AFTER_REFUSAL] = [4000, 20_000];
const TITLES = { 403: "Not allowed", 404: "Not found" };
const [main, trouble, home, accountBox] = ["main", "trouble", "home", "account"].map((id) =>
  document.getElementById(id),
);

let session = null;
let shown = null;

function navigate() {
  const { project, stack } = here();
  if (session && !project) return location.replace(linkTo({ project: session.projects[0] }));
  const key = session && JSON.stringify([project, stack]);
  if (shown?.key === key) return shown.lookNow();
  shown?.stop.abort();
  const stop = new AbortController();
  const screen = (session ? (stack ? stackScreen : stacksScreen) : openingScreen)(stop.signal);
  home.href = linkTo({ project });
  fill(accountBox, session && account(session, () => signOut()));
  fill(main, loading());
  shown = { key, stop, lookNow: poll(stop.signal, () => look(screen)) };
}

function openingScreen(signal) {
  const feed = new Feed("session", signal);
  return {
    async refresh() {
      session = await feed.read();
      navigate();
    },
  };
}

async function look(screen) {
  try {
    const pause = await screen.refresh(() => screen.element.isConnected || fill(main, screen.element));
    trouble.hidden = true;
    return pause;
  } catch (error) {
    if (error instanceof Refusal) report(error);
    else if (error.name !== "AbortError") reportError(error);
    return error.isPassing ? PAUSE_AFTER_TROUBLE : PAUSE_AFTER_REFUSAL;
  }
}

// What is on the screen stays through a passing fault.
function report(refusal) {
  trouble.hidden = !refusal.isPassing;
  if (refusal.isPassing) fill(trouble, `${refusal.message.replace(/\.$/, "")}. Trying again…`);
  else if (refusal.status === 401) signOut(refusal);
  else {
    const project = here().stack && refusal.status !== 403 ? here().project : "";
    const back = html("a", { href: linkTo({ project }) }, "Back to the stacks");
    fill(main, empty(TITLES[refusal.status] ?? "That cannot be shown", refusal.message, html("br"), back));
  }
}

function signOut(refusal) {
  const wasRefused = Boolean(refusal && token.get());
  shown.stop.abort();
  session = shown = null;
  token.forget();
  document.title = "Sign in · heat-like";
  fill(accountBox);
  fill(main, signIn({ wantsPassword: refusal?.wantsPassword, wasRefused }, navigate));
  main.querySelector("input, button").focus();
}

addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => {
  const box = main.querySelector("input[type=search]");
  if (event.key === "/" && box && !event.target.matches("input")) {
    event.preventDefault();
    box.focus();
  }
});
navigate();
