"use strict";
// Drawing and moving shapes, by mouse, touch or keyboard.

const TAP_PIXELS = 5; // a press that moves less than this is a tap
const CLOSE_PIXELS = 18; // a tap this near the first or last corner closes the outline,
const CLOSE_SHARE = 0.3; // but on a small one, only within this share of the way to the nearest other corner
const REACH_PIXELS = { touch: 22, other: 14 }; // a press this near a handle takes hold of it
const MIN_CORNERS = 3;
const SNAP_PIXELS = 10; // a corner this near the picture's border goes onto it
const NUDGE = 0.005;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const rounded = (value) => Math.round(value * 1000) / 1000;

function shifted(points, offset) {
  const allowed = offset.map((step, axis) => {
    const values = points.map((point) => point[axis]);
    return Math.min(Math.max(step, -Math.min(...values)), 1 - Math.max(...values));
  });
  return points.map((point) => point.map((value, axis) => rounded(value + allowed[axis])));
}

class Editor {
  isEnabled = true;
  draft = null; // { kind, points, next }: a shape being drawn, and where its next corner would go
  corner = null; // the index of the chosen corner of the selected shape
  press = null; // { from, moved, shape, handle, points }, while a pointer is down

  constructor(stage, store, onChange) {
    Object.assign(this, { stage, store, onChange });
    const root = stage.root;
    root.addEventListener("pointerdown", (event) => this.isEnabled && event.isPrimary && event.button === 0 && this.#down(event));
    root.addEventListener("pointermove", (event) => event.isPrimary && this.#move(event));
    root.addEventListener("pointerup", (event) => event.isPrimary && this.#up(event));
    root.addEventListener("pointercancel", () => this.#abandon());
    document.addEventListener("keydown", (event) => this.#key(event));
  }

  get canFinish() {
    return this.draft?.points.length >= (this.draft?.kind === "lines" ? 2 : MIN_CORNERS);
  }

  get canRemoveCorner() {
    return this.corner !== null && this.store.selected?.points.length > Math.max(this.corner, MIN_CORNERS);
  }

  get canUndo() {
    return (this.draft?.points ?? this.store.edits).length > 0;
  }

  start(kind, points = []) {
    this.draft = { kind, points, next: [] };
    this.select(null);
  }

  select(shape) {
    this.corner = null;
    this.store.select(shape);
  }

  cancel() {
    this.draft = null;
    this.select(null);
  }

  finish() {
    if (!this.canFinish) return;
    const { kind, points } = this.draft;
    this.draft = null;
    this.store.add(kind, points);
  }

  undo() {
    this.corner = null;
    if (!this.draft) return this.store.undo();
    this.draft.points.pop();
    this.onChange();
  }

  // After the chosen corner, or else on the longest edge.
  addCorner() {
    const { points } = this.store.selected;
    const edges = edgesOf(points);
    const lengths = edges.map((edge) => this.stage.distance(...edge));
    const index = edges[this.corner] ? this.corner : lengths.indexOf(Math.max(...lengths));
    points.splice(index + 1, 0, between(...edges[index]).map(rounded));
    this.corner = index + 1;
    this.store.save();
  }

  removeCorner() {
    if (!this.canRemoveCorner) return toast("This shape has no corner to spare. To remove all of it, use its Delete button.");
    this.store.selected.points.splice(this.corner, 1);
    this.corner = null;
    this.store.save();
  }

  #place(event) {
    const frame = this.stage.root.getBoundingClientRect();
    const snapped = (at, size) => (at < SNAP_PIXELS ? 0 : at > size - SNAP_PIXELS ? 1 : rounded(at / size));
    return [snapped(event.clientX - frame.left, frame.width), snapped(event.clientY - frame.top, frame.height)];
  }

  #down(event) {
    document.activeElement?.blur(); // a name that is being typed belongs to the shape selected so far
    this.stage.root.setPointerCapture(event.pointerId);
    const shape = this.store.list[event.target.closest(".shape")?.dataset.index] ?? null;
    const press = (this.press = { from: this.#place(event), moved: false, shape });
    if (this.draft) return;
    const isTouch = event.pointerType === "touch";
    press.handle = this.#handleAt(event, isTouch ? REACH_PIXELS.touch : REACH_PIXELS.other);
    if (!press.handle) {
      if (isTouch) return; // the finger may be scrolling; only a tap selects, and only a handle drags
      this.select(shape);
    }
    press.points = this.store.selected?.points;
    this.corner = press.handle?.role === "corner" ? press.handle.index : null;
    this.onChange();
  }

  // The nearest, since on a small shape a finger covers several.
  #handleAt(event, reach) {
    if (!this.store.selected) return undefined;
    const frame = this.stage.root.getBoundingClientRect();
    const here = [(event.clientX - frame.left) / frame.width, (event.clientY - frame.top) / frame.height];
    const away = ({ point }) => this.stage.distance(point, here);
    return this.stage.handlesOf(this.store.selected).sort((a, b) => away(a) - away(b)).find((handle) => away(handle) <= reach);
  }

  #move(event) {
    const { press, draft } = this;
    const here = this.#place(event);
    if (press) press.moved ||= this.stage.distance(press.from, here) > TAP_PIXELS;
    if (draft) {
      // A line may be drawn in one stroke.
      if (press?.moved && draft.kind === "lines" && !draft.points.length) draft.points.push(press.from);
      draft.next = [here];
    } else if (press?.moved && press.points && this.store.selected) {
      const { role, index = null } = press.handle ?? {};
      const points = [...press.points];
      if (index !== null) points.splice(index, role === "corner" ? 1 : 0, here);
      const offset = [here[0] - press.from[0], here[1] - press.from[1]];
      this.store.selected.points = index === null ? shifted(points, offset) : points;
      this.corner = index;
    } else {
      return;
    }
    this.onChange();
  }

  #up(event) {
    const { press, draft } = this;
    this.press = null;
    if (!press) return;
    if (draft) this.#draw(this.#place(event));
    else if (press.moved && press.points) this.store.save();
    else if (!press.moved && !press.handle) this.select(press.shape);
  }

  #draw(here) {
    const { kind, points } = this.draft;
    const isOn = (end) => {
      const gaps = points.filter((point) => point !== end).map((point) => this.stage.distance(point, end));
      const reach = this.canFinish ? Math.min(CLOSE_PIXELS, CLOSE_SHARE * Math.min(...gaps)) : TAP_PIXELS;
      return this.stage.distance(end, here) < reach;
    };
    const closes = points.length > 0 && [points[0], points.at(-1)].some(isOn);
    if (!closes) points.push(here);
    this.draft.next = [];
    if (closes || kind === "lines") this.finish();
    this.onChange();
  }

  #abandon() {
    if (this.press?.points && this.store.selected) this.store.selected.points = this.press.points;
    this.press = null;
    this.onChange();
  }

  #key(event) {
    if (event.target.matches("input, select") || this.press || !this.isEnabled) return;
    const shape = this.store.selected;
    if (event.key === "Escape") {
      this.cancel();
    } else if (event.key === "Enter" && this.draft && !event.target.matches("button, summary")) {
      this.finish();
    } else if (event.key === "z" && (event.ctrlKey || event.metaKey)) {
      this.undo();
    } else if (shape && ["Delete", "Backspace"].includes(event.key)) {
      if (this.corner === null) this.store.removeSelected();
      else this.removeCorner();
    } else if (shape && event.key in ARROWS) {
      shape.points = shifted(shape.points, ARROWS[event.key].map((step) => step * NUDGE));
      this.store.save();
    } else {
      return;
    }
    event.preventDefault();
  }
}
