// Pans and zooms a drawing with the mouse, with fingers, or on request.

// In pixels.
const [MARGIN, LEAST_DRAG, NARROW] = [24, 4, 600];
// Scales.
const [LARGEST, LARGEST_FIT, COMFORTABLE, READABLE, SMALLEST_TEXT] = [3, 1.15, 0.8, 0.6, 0.35];
const MOST_SCREENS_TO_SWIPE = 3;

export class Viewport {
  // Until the user moves it, the view follows the size of the drawing and of the window.
  #isMoved = false;
  #wantsWhole = false;
  #frame;
  #drawing;
  #size = { width: 1, height: 1 };
  #view = { x: 0, y: 0, scale: 1 };
  #pointers = new Map();
  #dragged = 0;

  // `frame` is an <svg>, and `drawing` the <g> in it.
  constructor(frame, drawing, signal) {
    [this.#frame, this.#drawing] = [frame, drawing];
    frame.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#onPress(event));
    frame.addEventListener("click", (event) => this.#dragged > LEAST_DRAG && event.stopImmediatePropagation(), true);
    addEventListener("pointermove", (event) => this.#onMove(event), { signal });
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#pointers.delete(event.pointerId), { signal });
    }
    const observer = new ResizeObserver(() => this.#follow());
    observer.observe(frame);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  resize(size) {
    this.#size = size;
    this.#follow();
  }

  fit() {
    [this.#isMoved, this.#wantsWhole] = [false, true];
    this.#follow();
  }

  pan(right, down) {
    this.#set(this.#view.x + right, this.#view.y + down, this.#view.scale);
  }

  // `at` is the point of the window that stays in place.
  zoom(factor, at) {
    const [frame, { x, y, scale }] = [this.#frame.getBoundingClientRect(), this.#view];
    const [left, top] = at ? [at.x - frame.x, at.y - frame.y] : [frame.width / 2, frame.height / 2];
    const ratio = Math.min(LARGEST, Math.max(this.#scaleFor(this.#size) / 2, scale * factor)) / scale;
    this.#set(left - (left - x) * ratio, top - (top - y) * ratio, scale * ratio);
  }

  // Brings a box of the drawing into sight and near enough to read, unless it is so.
  reveal(box) {
    this.#follow(); // the frame may have shrunk just now
    const [frame, { x, y, scale }] = [this.#frame.getBoundingClientRect(), this.#view];
    const wanted = Math.min(scale < READABLE ? COMFORTABLE : scale, this.#scaleFor(box, LARGEST));
    const [left, top] = [x + box.x * scale, y + box.y * scale];
    const isInside =
      Math.min(left, top, frame.width - left - box.width * scale, frame.height - top - box.height * scale) >= 0;
    if (wanted !== scale || !isInside) this.#centre(box, wanted);
  }

  // On a phone even a small graph is too wide to read, so at first the view shows where it begins.
  #follow() {
    if (this.#isMoved) return;
    const [frame, whole] = [this.#frame.getBoundingClientRect(), this.#scaleFor(this.#size)];
    const isSwiped = frame.width < NARROW && whole < READABLE && whole * MOST_SCREENS_TO_SWIPE > READABLE;
    if (this.#wantsWhole || !isSwiped) this.#centre({ x: 0, y: 0, ...this.#size }, whole);
    else this.#set(MARGIN, (frame.height - this.#size.height * READABLE) / 2, READABLE);
    this.#isMoved = false;
  }

  #scaleFor({ width, height }, most = LARGEST_FIT) {
    const frame = this.#frame.getBoundingClientRect();
    const room = (length) => Math.max(1, length - 2 * MARGIN);
    return Math.min(most, room(frame.width) / width, room(frame.height) / height);
  }

  #centre({ x, y, width, height }, scale) {
    const frame = this.#frame.getBoundingClientRect();
    this.#set(frame.width / 2 - (x + width / 2) * scale, frame.height / 2 - (y + height / 2) * scale, scale);
  }

  #set(x, y, scale) {
    [this.#view, this.#isMoved] = [{ x, y, scale }, true];
    this.#drawing.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.#frame.classList.toggle("far", scale < SMALLEST_TEXT);
  }

  #onWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad arrives as small turns of the wheel with Control held.
    const turn = Math.max(-150, Math.min(150, pixels * (event.ctrlKey ? 5 : 1)));
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(-event.deltaX, 0);
    else this.zoom(2 ** (-turn / 300), { x: event.clientX, y: event.clientY });
  }

  #onPress(event) {
    this.#dragged = 0;
    if (event.button === 0) this.#pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  }

  #onMove(event) {
    const [from, to] = [this.#pointers.get(event.pointerId), { x: event.clientX, y: event.clientY }];
    if (!from) return;
    const other = [...this.#pointers.values()].find((pointer) => pointer !== from);
    this.#pointers.set(event.pointerId, to);
    this.#dragged += distance(from, to);
    if (other) this.zoom(distance(to, other) / (distance(from, other) || 1), other);
    else if (this.#dragged > LEAST_DRAG) this.pan(to.x - from.x, to.y - from.y);
  }
}

function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}
