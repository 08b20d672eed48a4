"use strict";
// The list of shapes, kept in step with the daemon's.

const KINDS = { masks: "mask", zones: "zone", lines: "line" }; // in the order they are stacked

const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const isNamesake = (a, b) => a.kind === b.kind && a.name === b.name;
const without = (shapes, others) => shapes.filter((shape) => !others.some((other) => isSame(shape, other)));

class ShapeStore {
  list = []; // in the order of KINDS; each is { kind, name, points, anchor, min_size, max_size }, and the keys of its kind
  selected = null;
  toml = "";
  version = null;
  edits = []; // of { removed, added }: what this tab did, for undo. A changed shape is in both.
  #saved = [];
  #requests = Promise.resolve();
  #unanswered = 0;

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isSaving() {
    return this.#unanswered > 0;
  }

  // `isBusy` says that the user has taken hold of a shape meanwhile.
  async load(isBusy) {
    const { version } = this;
    const reply = await api("GET", "shapes");
    if (isBusy() || this.isSaving || this.version !== version) return;
    this.#accept(reply);
    this.#show(this.#saved);
  }

  select(shape) {
    this.selected = shape;
    this.onChange();
  }

  add(kind, points) {
    let number = 1;
    while (this.list.some((shape) => shape.name.toLowerCase() === `${KINDS[kind]}${number}`)) number++;
    const anchor = kind === "masks" ? "centre" : "foot"; // people outline the bush, not the ground under it
    this.selected = { kind, name: `${KINDS[kind]}${number}`, points, anchor, min_size: 0, max_size: 1 };
    this.list = Object.keys(KINDS).flatMap((each) => [...this.list, this.selected].filter((shape) => shape.kind === each));
    this.save();
  }

  removeSelected() {
    this.list = this.list.filter((shape) => shape !== this.selected);
    this.selected = null;
    this.save();
  }

  save() {
    const list = structuredClone(this.list);
    this.#inTurn(async () => {
      const before = this.#saved;
      await this.#put(list);
      const edit = { removed: without(before, this.#saved), added: without(this.#saved, before) };
      if (edit.removed.length || edit.added.length) this.edits.push(edit);
    });
  }

  // It touches only the shapes of this tab's last edit, and not even those if someone else has changed them since.
  undo() {
    this.#inTurn(async () => {
      if (!this.edits.length) return;
      const { removed, added } = this.edits.at(-1);
      const list = without(this.#saved, added);
      const changed = without(added, this.#saved)[0] ?? removed.find((old) => list.some((now) => isNamesake(old, now)));
      if (changed) {
        toast(`Not undone: ${changed.name} has been changed somewhere else since.`);
      } else {
        const place = added.length ? this.#saved.findIndex((shape) => isSame(shape, added[0])) : list.length;
        list.splice(place, 0, ...removed);
        await this.#put(list);
      }
      this.edits.pop();
      this.#show(this.#saved);
    });
  }

  // Changes are sent one at a time. One that is refused is taken back.
  #inTurn(request) {
    this.#unanswered++;
    this.onChange();
    this.#requests = this.#requests.then(request).catch((error) => {
      toast(`Not saved. ${error.message}`);
      this.#show(this.#saved);
    }).finally(() => {
      this.#unanswered--;
      this.onChange();
    });
  }

  async #put(list) {
    const named = (wanted) => list.filter(({ kind }) => kind === wanted).map(({ kind, name, ...rest }) => [name, rest]);
    const shapes = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, Object.fromEntries(named(kind))]));
    this.#accept(await api("PUT", "shapes", { body: { shapes, version: this.version } }));
  }

  #accept({ shapes, version, toml }) {
    Object.assign(this, { version, toml });
    this.#saved = Object.keys(KINDS).flatMap((kind) =>
      Object.entries(shapes[kind]).map(([name, shape]) => ({ kind, name, ...shape })),
    );
  }

  #show(list) {
    const { selected } = this;
    this.list = structuredClone(list);
    // One whose new name was refused, or undone, is known by its place.
    const isInItsPlace = (shape) => shape.kind === selected.kind && isSame(shape.points, selected.points);
    this.select(selected && (this.list.find((shape) => isNamesake(shape, selected)) ?? this.list.find(isInItsPlace) ?? null));
  }
}
