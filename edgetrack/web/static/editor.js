"use strict";
// Drawing and moving shapes, by mouse, touch or keyboard.

const TAP_PIXELS = 5; // a press that moves less than this is a tap
const CLOSE_PIXELS = 18; // a tap this near the first or last corner closes the outline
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
  draft = null; // { kind, points, next }: a shape being drawn, and where its next corner would go
  corner = null; // the index of the chosen corner of the selected shape
  press = null; // { from, points, corner, isNew, moved }, while a pointer is down

  constructor(stage, store, onChange) {
    Object.assign(this, { stage, store, onChange });
    const root = stage.root;
    root.addEventListener("pointerdown", (event) => event.isPrimary && event.button === 0 && this.#down(event));
    root.addEventListener("pointermove", (event) => event.isPrimary && this.#move(event));
    root.addEventListener("pointerup", (event) => event.isPrimary && this.#up(event));
    root.addEventListener("pointercancel", () => this.#abandon());
    document.addEventListener("keydown", (event) => this.#key(event));
  }

  get canFinish() {
    return this.draft?.points.length >= (this.draft?.kind === "lines" ? 2 : 3);
  }

  get canRemoveCorner() {
    return this.corner !== null && this.store.selected?.points.length > Math.max(this.corner, 3);
  }

  start(kind) {
    this.draft = { kind, points: [], next: [] };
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

  removeCorner() {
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
    const handle = event.target.closest(".handle");
    const shape = event.target.closest(".shape");
    this.press = { from: this.#place(event), moved: false };
    if (this.draft) return;
    if (handle) {
      this.press.isNew = handle.classList.contains("midpoint");
      this.corner = this.press.isNew ? null : Number(handle.dataset.index);
      this.press.corner = Number(handle.dataset.index) + Number(this.press.isNew);
      this.onChange();
    } else {
      this.select(shape && this.store.list[shape.dataset.index]);
    }
    this.press.points = this.store.selected?.points;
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
      const points = [...press.points];
      if (press.corner !== undefined) points.splice(press.corner, press.isNew ? 0 : 1, here);
      const offset = [here[0] - press.from[0], here[1] - press.from[1]];
      this.store.selected.points = press.corner === undefined ? shifted(points, offset) : points;
      this.corner = press.corner ?? null;
    } else {
      return;
    }
    this.onChange();
  }

  #up(event) {
    const { press, draft } = this;
    this.press = null;
    if (!press) return;
    if (!draft) return press.moved && press.points && this.store.save();
    const here = this.#place(event);
    const ends = draft.points.length ? [draft.points[0], draft.points.at(-1)] : [];
    const closes = ends.some((end) => this.stage.distance(end, here) < CLOSE_PIXELS);
    if (!closes) draft.points.push(here);
    draft.next = [];
    if (closes || draft.kind === "lines") this.finish();
    this.onChange();
  }

  #abandon() {
    if (this.press?.points && this.store.selected) this.store.selected.points = this.press.points;
    this.press = null;
    this.onChange();
  }

  #key(event) {
    if (event.target.matches("input, select") || this.press) return;
    const shape = this.store.selected;
    if (event.key === "Escape") {
      this.cancel();
    } else if (event.key === "Enter" && this.draft) {
      this.finish();
    } else if (event.key === "z" && (event.ctrlKey || event.metaKey)) {
      this.store.undo();
    } else if (shape && ["Delete", "Backspace"].includes(event.key)) {
      if (this.canRemoveCorner) this.removeCorner();
      else this.store.removeSelected();
    } else if (shape && event.key in ARROWS) {
      shape.points = shifted(shape.points, ARROWS[event.key].map((step) => step * NUDGE));
      this.store.save();
    } else {
      return;
    }
    event.preventDefault();
  }
}
