"use strict";
// The list of shapes, kept in step with the daemon's.

const KINDS = { masks: "mask", zones: "zone", lines: "line" }; // in the order they are stacked

class ShapeStore {
  list = []; // of { kind, name, points, anchor, min_size, max_size }
  selected = null;
  toml = "";
  version = null;
  history = []; // earlier saved lists, for undo
  #saved = [];
  #saving = Promise.resolve();
  #unanswered = 0;

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isSaving() {
    return this.#unanswered > 0;
  }

  async load() {
    const reply = await api("GET", "shapes");
    const list = Object.keys(KINDS).flatMap((kind) =>
      Object.entries(reply.shapes[kind]).map(([name, shape]) => ({ kind, name, ...shape })),
    );
    this.#accept(reply, list);
    this.#show(list);
  }

  select(shape) {
    this.selected = shape;
    this.onChange();
  }

  add(kind, points) {
    let number = 1;
    while (this.list.some((shape) => shape.name === `${KINDS[kind]}${number}`)) number++;
    const anchor = kind === "masks" ? "centre" : "foot"; // people outline the bush, not the ground under it
    this.selected = { kind, name: `${KINDS[kind]}${number}`, points, anchor, min_size: 0, max_size: 1 };
    this.list.push(this.selected);
    this.save();
  }

  removeSelected() {
    this.list = this.list.filter((shape) => shape !== this.selected);
    this.selected = null;
    this.save();
  }

  undo() {
    if (!this.history.length) return;
    this.#show(this.history.pop());
    this.save({ remember: false });
  }

  // Changes are sent one at a time. One that is refused is taken back.
  save({ remember = true } = {}) {
    const list = structuredClone(this.list);
    const named = (wanted) => list.filter(({ kind }) => kind === wanted).map(({ kind, name, ...rest }) => [name, rest]);
    const shapes = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, Object.fromEntries(named(kind))]));
    this.#unanswered++;
    this.onChange();
    this.#saving = this.#saving.then(async () => {
      try {
        const reply = await api("PUT", "shapes", { body: { shapes, version: this.version } });
        if (remember) this.history.push(this.#saved);
        this.#accept(reply, list);
      } catch (error) {
        toast(`Not saved. ${error.message}`);
        this.#show(this.#saved);
      }
      this.#unanswered--;
      this.onChange();
    });
  }

  #accept({ version, toml }, list) {
    Object.assign(this, { version, toml });
    this.#saved = list;
  }

  #show(list) {
    const { kind, name } = this.selected ?? {};
    this.list = structuredClone(list);
    this.select(this.list.find((shape) => shape.kind === kind && shape.name === name) ?? null);
  }
}
