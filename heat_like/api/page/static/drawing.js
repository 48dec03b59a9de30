// Draws the cards and edges that the server has laid out.

import { fill, printable, svg } from "./dom.js";
import { kindOf, markShapes, stateName } from "./states.js";

// As in heat_like/pictures/scene.py, which sizes the cards.
const [INDENT, LINE, FIRST_LINE] = [30, 16, 19];

export class Drawing {
  element = svg("g");
  cards = [];
  #layout;
  #drawn = [];
  #edges = [];

  // While nothing moves, only the cards that have changed are drawn again.
  show({ cards, edges }) {
    const layout = JSON.stringify([edges, cards.map((card) => [card.path, card.box, card.type_line, card.is_open])]);
    const before = this.cards;
    this.cards = cards;
    if (layout === this.#layout) {
      for (const [index, card] of cards.entries()) {
        const old = this.#drawn[index];
        if (JSON.stringify(card) !== JSON.stringify(before[index]))
          old.replaceWith((this.#drawn[index] = cardOf(card, index)));
      }
      return;
    }
    this.#layout = layout;
    this.#drawn = cards.map(cardOf);
    this.#edges = edges.map(({ ends, d, is_implied: isImplied }) => ({
      ends,
      element: svg(isImplied ? "path.edge.implied" : "path.edge", { d }),
    }));
    const drawn = (areOpen) => this.#drawn.filter((_, index) => cards[index].is_open === areOpen);
    fill(
      this.element,
      arrowhead(),
      drawn(true),
      this.#edges.map((edge) => edge.element),
      drawn(false),
    );
  }

  // The card that an element is part of.
  cardAt(element) {
    return this.cards[element.closest(".card")?.dataset.index];
  }

  // Marks a card and its edges. Gives the card's element.
  choose(card) {
    const chosen = this.cards.indexOf(card);
    this.#drawn.forEach((element, index) => element.setAttribute("aria-selected", index === chosen));
    this.#edges.forEach(({ ends, element }) => element.classList.toggle("chosen", ends.includes(chosen)));
    return this.#drawn[chosen];
  }

  // The nearest card in a direction such as [1, 0], by the corners at which their names are.
  neighbour(card, [right, down]) {
    let [nearest, least] = [card, Infinity];
    for (const other of this.cards) {
      const [x, y] = [other.box.x - card.box.x, other.box.y - card.box.y];
      const [ahead, aside] = [x * right + y * down, Math.abs(x * down + y * right)];
      if (ahead > 0 && ahead + 2 * aside < least) [nearest, least] = [other, ahead + 2 * aside];
    }
    return nearest;
  }
}

function cardOf(
  { path, type, state, reason, box, name_lines: names, type_line: typeLine, size, is_open: isOpen },
  index,
) {
  const kind = kindOf(state);
  const summary = [path.join("/"), type, stateName(state), reason].filter(Boolean);
  const line = (tag, text, row) => svg(tag, { x: INDENT, y: FIRST_LINE + row * LINE }, text);
  const frame = { width: box.width, height: box.height, rx: 8 };
  return svg(
    `g.card.${kind}${isOpen ? ".open" : ""}`,
    {
      id: `card-${index}`,
      "data-index": index,
      transform: `translate(${box.x} ${box.y})`,
      role: "treeitem",
      "aria-label": printable(summary.join(", ")),
      "aria-level": path.length,
      "aria-expanded": size > 0 && String(isOpen),
    },
    svg("title", null, summary.join("\n")),
    size > 0 && !isOpen && svg("rect.behind", { ...frame, x: 3, y: 3 }),
    svg("rect", frame),
    svg(`g.mark.${kind}`, { transform: "translate(8 7)" }, markShapes(kind)),
    names.map((name, row) => line("text.name", name, row)),
    line("text.type", typeLine, names.length),
    size > 0 && opener(box.width - 3, isOpen),
  );
}

function opener(x, isOpen) {
  const sign = svg("path", { d: isOpen ? "M-4 0h8" : "M-4 0h8M0-4v8" });
  const hint = svg("title", null, isOpen ? "Close the nested stack" : "Open the nested stack");
  return svg("g.opener", { transform: `translate(${x} 2)` }, hint, svg("circle", { r: 9 }), sign);
}

function arrowhead() {
  const size = { markerWidth: 8, markerHeight: 8, refX: 8, refY: 4, markerUnits: "userSpaceOnUse" };
  return svg("marker", { id: "arrow", orient: "auto", ...size }, svg("path", { d: "M0 .5L8 4L0 7.5z" }));
}
