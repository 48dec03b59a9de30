// Asks the server, once or again and again.

import { queryOf } from "./address.js";

const DATA = Object.assign(new URL("../data/", import.meta.url), { username: "", password: "" });
const TOKEN_KEY = `token for ${DATA.pathname}`;
const PATIENCE = 90_000;
// A page rests this many times as long as its last look took, so a large stack or a slow server is asked less often.
const REST = 4;

export class Refusal extends Error {
  constructor(status, message, challenge) {
    super(message);
    this.status = status;
    this.wantsPassword = challenge?.startsWith("Basic");
  }

  // Whether the same request may do better later.
  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

// Keystone's token, which ends with the tab.
export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (text) => sessionStorage.setItem(TOKEN_KEY, text),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

// One part of the page's requests. A new one cancels the one before, so that answers cannot come out of order.
export class Feed {
  #view;
  #signal;
  #pending = null;
  #last = {};

  constructor(view, signal) {
    this.#view = view;
    this.#signal = signal;
  }

  // Gives the very same object as before if nothing has changed.
  async read(options = {}) {
    this.#pending?.abort();
    this.#pending = new AbortController();
    const cancelled = AbortSignal.any([this.#signal, this.#pending.signal]);
    const url = `${DATA}${this.#view}?${queryOf(options)}`;
    const headers = token.get() ? { "X-Auth-Token": token.get() } : {};
    if (this.#last.url === url && this.#last.tag) headers["If-None-Match"] = this.#last.tag;
    try {
      const signal = AbortSignal.any([cancelled, AbortSignal.timeout(PATIENCE)]);
      const response = await fetch(url, { headers, signal, redirect: "error" });
      if (response.status !== 304) {
        if (!response.ok) throw await refusalOf(response);
        this.#last = { url, tag: response.headers.get("ETag"), body: await response.json() };
      }
      cancelled.throwIfAborted();
      return this.#last.body;
    } catch (error) {
      cancelled.throwIfAborted();
      throw error instanceof Refusal ? error : new Refusal(0, "The server does not answer.");
    }
  }
}

// Calls `look` until `signal` aborts, but not while the tab is hidden. `look` gives the milliseconds until the next.
// The function that this returns has it look at once.
export function poll(signal, look) {
  let timer;
  let turn = 0;
  async function again() {
    clearTimeout(timer);
    const [own, began] = [++turn, performance.now()];
    if (signal.aborted || (document.hidden && own > 1)) return;
    const pause = await look();
    if (own === turn) timer = setTimeout(again, Math.max(pause, REST * (performance.now() - began)));
  }
  document.addEventListener("visibilitychange", again, { signal });
  again();
  return again;
}

async function refusalOf(response) {
  const body = await response.json().catch(() => null); // a proxy answers in its own way
  const message = body?.error?.message ?? `The server answered ${response.status}.`;
  return new Refusal(response.status, message, response.headers.get("WWW-Authenticate"));
}
