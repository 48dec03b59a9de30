// All that says what is shown is in the address, as #/PROJECT/STACK/TAB?OPTIONS, so links and the back button work.

export function here() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [project = "", stack = "", tab = ""] = path.split("/").map(decoded);
  return { project, stack, tab, options: new URLSearchParams(query.join("?")) };
}

export function linkTo({ project = here().project, stack = "", tab = "" }, options = {}) {
  const path = [project, stack, tab].filter(Boolean).map(encodeURIComponent).join("/");
  const query = queryOf(options).toString();
  return `#/${path}${query && "?"}${query}`;
}

// The present address with other options.
export function linkWith(changes) {
  const place = here();
  const kept = Object.fromEntries([...place.options.keys()].map((name) => [name, place.options.getAll(name)]));
  return linkTo(place, { ...kept, ...changes });
}

// The graph of the present stack, with a resource chosen and the stacks around it open.
export function linkToResource(path) {
  return linkTo({ ...here(), tab: "graph" }, { resource: path.join("/"), toggle: holdersOf(path) });
}

export function holdersOf(path) {
  return path.slice(0, -1).map((_, index) => path.slice(0, index + 1).join("/"));
}

// A list repeats its name, and what is empty is left out.
export function queryOf(options) {
  const entries = Object.entries(options).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(entries.filter(([, value]) => value));
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
