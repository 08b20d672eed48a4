"use strict";
// Ties the parts together, and asks for one view after another while the page is visible.

const VIEW_INTERVAL_MS = 100;
const RETRY_MS = 1500;

const stage = new Stage();
const store = new ShapeStore(render);
const editor = new Editor(stage, store, render);
let view = null;
let wantsForeground = false;

function render() {
  stage.root.classList.toggle("drafting", Boolean(editor.draft));
  stage.root.classList.toggle("editing", Boolean(editor.draft || store.selected));
  stage.showShapes(store, view);
  stage.showHandles(store.selected, editor.corner, editor.draft);
  showTools(editor);
  showShapePanel(store, editor, view);
}

async function refresh() {
  const query = { after: view?.serial ?? -1, ...(wantsForeground && { foreground: 1 }) };
  const zonesBefore = JSON.stringify(view?.zones);
  view = await api("GET", "view", { query });
  if (view.version !== store.version && !store.isSaving && !editor.press) await store.load();
  stage.showView(view);
  showStatus(view);
  showEvents(view);
  if (JSON.stringify(view.zones) !== zonesBefore) stage.showShapes(store, view);
  showShapePanel(store, editor, view);
}

async function watch() {
  const asked = performance.now();
  let pause = VIEW_INTERVAL_MS;
  try {
    if (!document.hidden) await refresh();
  } catch (error) {
    showOffline(error.message);
    pause = RETRY_MS;
  }
  setTimeout(watch, asked + pause - performance.now());
}

function showForeground(on) {
  wantsForeground = on;
  stage.root.classList.toggle("dimmed", on);
  byId("show-picture").setAttribute("aria-pressed", !on);
  byId("show-foreground").setAttribute("aria-pressed", on);
}

function change(values) {
  Object.assign(store.selected, values);
  store.save();
}

function rename(name) {
  const { kind } = store.selected;
  const isTaken = store.list.some((shape) => shape !== store.selected && shape.kind === kind && shape.name === name);
  if (isTaken) toast(`Not saved. There is already a ${KINDS[kind]} named ${name}.`);
  else change({ name });
}

function copyToml() {
  // The clipboard API needs HTTPS, which a page on a home network does not have.
  getSelection().selectAllChildren(byId("toml"));
  toast(document.execCommand("copy") ? "Copied." : "Selected. Copy it from here.");
}

const share = (percent) => Number((percent / PERCENT).toPrecision(6));

const CLICKS = {
  "add-zones": () => editor.start("zones"),
  "add-lines": () => editor.start("lines"),
  "add-masks": () => editor.start("masks"),
  cancel: () => editor.cancel(),
  finish: () => editor.finish(),
  "show-picture": () => showForeground(false),
  "show-foreground": () => showForeground(true),
  shapes: ({ target }) => {
    const shape = store.list[target.closest("button")?.dataset.index];
    editor.draft = null;
    if (shape) editor.select(shape === store.selected ? null : shape);
  },
  undo: () => store.undo(),
  flip: () => change({ points: [...store.selected.points].reverse() }),
  "remove-point": () => editor.removeCorner(),
  delete: () => store.removeSelected(),
  copy: copyToml,
  pause: () => control({ pause: !view?.paused }),
  relearn: async () => (await control({ relearn: true })) && toast("Relearning. Keep out of the picture for a moment."),
  record: () => html("a", { href: apiUrl("clip"), download: "" }).click(),
};
const CHANGES = {
  "shape-name": (value) => rename(value.trim()),
  "shape-anchor": (anchor) => change({ anchor }),
  "shape-min": (value) => change({ min_size: share(value) }),
  "shape-max": (value) => change({ max_size: share(value) }),
  "shape-inside": (value) => control({ inside: { line: store.selected.name, count: Number(value) } }),
  sensitivity: (value) => control({ sensitivity: Number(value) }),
};

for (const [id, act] of Object.entries(CLICKS)) byId(id).addEventListener("click", act);
for (const [id, act] of Object.entries(CHANGES)) {
  byId(id).addEventListener("change", ({ target }) => target.reportValidity() && act(target.value));
}
byId("details").addEventListener("submit", (event) => event.preventDefault());
byId("details").addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input") && target.blur());
new ResizeObserver(render).observe(stage.root);
watch();
