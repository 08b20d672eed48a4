"use strict";
// The form with the selected shape's settings.

const PERCENT = 100;
const MINUTES = 1 / 60;
// Each number field: its key, what the key is multiplied by to show it, and what an empty field means.
const NUMBER_FIELDS = {
  "shape-min": ["min_size", PERCENT],
  "shape-max": ["max_size", PERCENT],
  "shape-dwell": ["min_dwell", 1, 0],
  "shape-hold": ["hold", 1, null],
  "shape-still": ["still_timeout", MINUTES, null],
};

const tidy = (number) => Number(number.toPrecision(6));

function labelsHint({ kind, labels }, hasModel) {
  if (!hasModel) return "Telling these apart needs the model. Run “sudo edgetrack model” on the sensor, and restart it.";
  if (!labels) return "With none ticked, it counts all that the whole picture does.";
  if (labels.includes("unknown")) return "Unknown is whatever has not been named yet.";
  return kind === "zones" && labels.includes("vehicle") ? "It knows a parked car, and keeps it until it drives off." : "An object counts once it has been named.";
}

class Details {
  #form = byId("details");
  #boxes = [...byId("shape-labels").elements];
  #typing = null; // the field that holds what the user has not yet sent
  #view = null;

  constructor(store, editor) {
    Object.assign(this, { store, editor });
    const form = this.#form;
    form.addEventListener("input", ({ target }) => (this.#typing = target));
    form.addEventListener("change", ({ target }) => this.#commit(target));
    form.addEventListener("focusout", () => (this.#typing = null));
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input") && target.blur());
    byId("flip").addEventListener("click", () => this.#change({ points: [...store.selected.points].reverse() }));
    byId("add-point").addEventListener("click", () => editor.addCorner());
    byId("remove-point").addEventListener("click", () => editor.removeCorner());
    byId("delete").addEventListener("click", () => store.removeSelected());
  }

  show(view) {
    const shape = this.store.selected;
    this.#view = view;
    this.#form.hidden = !shape;
    if (!shape) return;
    const isLine = shape.kind === "lines";
    this.#fill("shape-name", shape.name);
    this.#fill("shape-anchor", shape.anchor);
    this.#fill("shape-inside", view?.lines[shape.name]?.inside ?? "");
    for (const [id, [key, factor, empty]] of Object.entries(NUMBER_FIELDS)) {
      this.#fill(id, (shape[key] ?? empty) === empty ? "" : tidy(shape[key] * factor));
    }
    for (const row of this.#form.querySelectorAll(".of-zones")) row.hidden = shape.kind !== "zones";
    byId("inside-row").hidden = byId("flip").hidden = !isLine;
    byId("add-point").hidden = isLine;
    byId("remove-point").hidden = !this.editor.canRemoveCorner;
    byId("shape-labels").hidden = shape.kind === "masks";
    const hasModel = Object.keys(view?.labels ?? {}).length > 0;
    for (const box of this.#boxes) {
      if (box !== this.#typing) box.checked = Boolean(shape.labels?.includes(box.value));
      box.disabled = !hasModel && !box.checked;
    }
    showText("labels-hint", view ? labelsHint(shape, hasModel) : "");
  }

  #fill(id, value) {
    if (byId(id) !== this.#typing && byId(id).value !== String(value)) byId(id).value = value;
  }

  #commit(field) {
    const { id, value } = field;
    this.#typing = null;
    if (!field.checkValidity()) {
      toast(`Not saved. ${field.labels[0].firstChild.textContent.split(",")[0].trim()}: ${field.validationMessage}`);
    } else if (id in NUMBER_FIELDS) {
      const [key, factor, empty] = NUMBER_FIELDS[id];
      this.#change({ [key]: value === "" ? empty : tidy(value / factor) });
    } else if (id === "shape-name") {
      this.#rename(value.trim());
    } else if (id === "shape-anchor") {
      this.#change({ anchor: value });
    } else if (id === "shape-inside") {
      control({ inside: { line: this.store.selected.name, count: Number(value) } });
    } else {
      const labels = this.#boxes.filter((box) => box.checked).map((box) => box.value);
      this.#change({ labels: labels.length ? labels : null });
    }
    this.show(this.#view);
  }

  #change(values) {
    Object.assign(this.store.selected, values);
    this.store.save();
  }

  #rename(name) {
    const { list, selected } = this.store;
    const isTaken = list.some((shape) => shape !== selected && isNamesake(shape, { ...selected, name }));
    if (isTaken) toast(`Not saved. There is already a ${KINDS[selected.kind]} named ${name}.`);
    else this.#change({ name });
  }
}
