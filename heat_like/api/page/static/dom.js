// Builds elements. A string only ever becomes a text node or the value of an attribute.

// Controls, and the marks that would make a name read as another by turning its direction.
const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function printable(text) {
  return String(text).replace(UNPRINTABLE, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

// `tag` may have classes, as in "a.button". Attributes and children that are null or false are left out.
export function html(tag, attributes, ...children) {
  return build("http://www.w3.org/1999/xhtml", tag, attributes, children);
}

export function svg(tag, attributes, ...children) {
  return build("http://www.w3.org/2000/svg", tag, attributes, children);
}

// Replaces what is in an element. The focus returns to the element with the same `data-key`, or else the same `href`.
export function fill(parent, ...children) {
  const identity = (element) => element.dataset.key ?? element.getAttribute("href");
  const focused = parent.contains(document.activeElement) ? identity(document.activeElement) : null;
  parent.replaceChildren(fragment(children));
  if (focused !== null) {
    const again = [...parent.querySelectorAll("[data-key], [href]")].find((one) => identity(one) === focused);
    again?.focus({ preventScroll: true });
  }
}

function build(namespace, tag, attributes, children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElementNS(namespace, name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(key.slice("on".length), value);
    else if (key === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (isThere(value)) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(fragment(children));
  return element;
}

function fragment(children) {
  const nodes = new DocumentFragment();
  for (const child of children.flat(Infinity).filter(isThere)) {
    nodes.append(child instanceof Node ? child : printable(child));
  }
  return nodes;
}

function isThere(value) {
  return value !== null && value !== undefined && value !== false;
}
