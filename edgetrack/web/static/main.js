"use strict";
// Ties the parts together, and asks for one view after another while the page is visible.

const VIEW_INTERVAL_MS = 100;
const RETRY_MS = 1500;

const stage = new Stage();
const store = new ShapeStore(render);
const editor = new Editor(stage, store, render);
const details = new Details(store, editor);
const visits = new HistoryView(stage, store, draftMask);
let view = null; // null while offline
let wantsForeground = false;

function render() {
  stage.root.classList.toggle("drafting", Boolean(editor.draft));
  stage.showShapes(store, view);
  stage.showHandles(store.selected, editor.corner, editor.draft);
  showTools(editor);
  showShapeList(store, view);
  details.show(view);
}

async function refresh() {
  const query = { after: view?.serial ?? -1, ...(wantsForeground && { foreground: 1 }) };
  const zonesBefore = view?.zones;
  view = await api("GET", "view", { query });
  if (view.version !== store.version && !store.isSaving) await store.load(() => editor.press);
  stage.showView(view);
  showStatus(view);
  showEvents(view);
  if (!isSame(view.zones, zonesBefore)) stage.showShapes(store, view);
  showShapeList(store, view);
  details.show(view);
  visits.follow(view);
}

function goOffline(reason) {
  showOffline(reason, view);
  view = null;
  stage.showView(null);
  render();
}

async function watch() {
  const asked = performance.now();
  let pause = VIEW_INTERVAL_MS;
  try {
    if (!document.hidden) await refresh();
  } catch (error) {
    goOffline(error.message);
    pause = RETRY_MS;
  }
  setTimeout(watch, asked + pause - performance.now());
}

function flipSwitch(offId, onId, on) {
  byId(offId).setAttribute("aria-pressed", !on);
  byId(onId).setAttribute("aria-pressed", on);
}

function showForeground(on) {
  wantsForeground = on;
  stage.root.classList.toggle("dimmed", on);
  flipSwitch("show-picture", "show-foreground", on);
}

function showHistory(on) {
  document.body.classList.toggle("in-history", on);
  flipSwitch("show-setup", "show-history", on);
  showForeground(false);
  editor.isEnabled = !on;
  editor.cancel();
  visits.setOpen(on);
}

function draftMask([left, top, right, bottom]) {
  showHistory(false);
  const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
  editor.start("masks", corners.map((corner) => corner.map(rounded)));
  scrollTo(0, 0);
  byId("finish").focus({ preventScroll: true });
}

async function setSensitivity({ target }) {
  if (await control({ sensitivity: Number(target.value) })) return;
  target.value = target.inForce;
}

function copyToml() {
  // The clipboard API needs HTTPS, which a page on a home network does not have.
  getSelection().selectAllChildren(byId("toml"));
  toast(document.execCommand("copy") ? "Copied." : "Selected. Copy it from here.");
}

const CLICKS = {
  "show-setup": () => showHistory(false),
  "show-history": () => showHistory(true),
  "add-zones": () => editor.start("zones"),
  "add-lines": () => editor.start("lines"),
  "add-masks": () => editor.start("masks"),
  "undo-corner": () => editor.undo(),
  cancel: () => editor.cancel(),
  finish: () => editor.finish(),
  "show-picture": () => showForeground(false),
  "show-foreground": () => showForeground(true),
  shapes: ({ target }) => {
    const shape = store.list[target.closest("button")?.dataset.index];
    if (!shape) return;
    editor.draft = null;
    editor.select(shape === store.selected ? null : shape);
  },
  undo: () => editor.undo(),
  copy: copyToml,
  pause: () => control({ pause: !view?.paused }),
  relearn: async () => (await control({ relearn: true })) && toast("Relearning. Keep out of the picture for a moment."),
  record: () => html("a", { href: apiUrl("clip"), download: "" }).click(),
};

for (const [id, act] of Object.entries(CLICKS)) byId(id).addEventListener("click", act);
byId("sensitivity").addEventListener("change", setSensitivity);
new ResizeObserver(() => {
  render();
  visits.show();
}).observe(stage.root);
watch();
