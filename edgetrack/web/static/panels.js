"use strict";
// Everything around the picture: status, the list of shapes and their details, events.

const CAMERA_TROUBLE = {
  missing: "No picture from the camera",
  blind: "The camera is covered, or it is too dark to see",
  moved: "The camera was moved. Relearning the scene",
};
const LOSS_TEXT = {
  left: "left the picture",
  hidden: "went out of sight",
  absorbed: "became part of the scene",
  merged: "merged with another object",
  camera: "was lost with the picture",
  stopped: "is no longer followed",
};
const PERCENT = 100;

const presenceText = ({ occupied, count }) => (occupied === null ? "Unknown" : occupied ? `Occupied · ${count}` : "Clear");

// Rebuilding a list that has not changed would lose the focus, the scroll position or a half-made tap.
function rebuild(id, content, build) {
  const signature = JSON.stringify(content);
  if (byId(id).signature === signature) return;
  byId(id).signature = signature;
  byId(id).replaceChildren(...content.map(build));
}

function setUnlessTyping(id, value) {
  if (document.activeElement !== byId(id)) byId(id).value = value;
}

function showNotice(text) {
  byId("notice").hidden = !text;
  byId("notice").textContent = text ?? "";
}

function showPill(id, text, mood = "") {
  Object.assign(byId(id), { textContent: text, className: `pill ${mood}` });
}

function showOffline(reason) {
  showNotice(reason);
  showPill("presence", "Offline", "bad");
  showPill("camera", "Camera unknown");
  showPill("broker", "Broker unknown");
}

function showStatus(view) {
  const { broker, camera } = view.status;
  document.title = `${view.name} · edgetrack`;
  byId("name").textContent = view.name;
  showPill("presence", view.paused ? "Paused" : presenceText(view.presence), view.presence.occupied ? "good" : "");
  showPill("camera", `Camera ${view.camera}`, view.camera === "ok" ? "good" : "bad");
  byId("camera").title = `${camera}, ${view.width} × ${view.height}`;
  showPill("broker", `Broker ${broker}`, { connected: "good", "not configured": "" }[broker] ?? "bad");
  showNotice(view.camera === "missing" ? `${CAMERA_TROUBLE.missing}: ${camera}` : CAMERA_TROUBLE[view.camera]);
  byId("pause").textContent = view.paused ? "Resume" : "Pause";
  byId("record").disabled = view.recording > 0 || view.camera === "missing";
  byId("record").textContent = view.recording ? `Recording, ${view.recording} s left` : "Download the next minute";
  const slider = byId("sensitivity"); // it follows only changes, or it would jump back under a finger
  if (slider.inForce !== view.sensitivity) slider.value = slider.inForce = view.sensitivity;
  byId("sensitivity-value").value = slider.value;
}

function shapeSummary({ kind, name }, view) {
  if (kind === "masks") return "Mask";
  const state = view && Object.hasOwn(view[kind], name) && view[kind][name];
  if (!state) return "";
  return kind === "zones" ? presenceText(state) : `${state.entered} in · ${state.exited} out · ${state.inside} inside`;
}

function showShapePanel(store, editor, view) {
  const shape = store.selected;
  const rows = store.list.map((each) => [each.kind, each.name, shapeSummary(each, view), each === shape]);
  rebuild("shapes", rows, ([kind, name, summary, pressed], index) => {
    const attributes = { class: kind, "aria-pressed": pressed, "data-index": index };
    return html("li", {}, html("button", attributes, html("span", {}, name), html("small", {}, summary)));
  });
  rebuild("toml", [store.toml], (text) => text);
  byId("as-toml").hidden = !store.toml;
  byId("undo").disabled = !store.history.length;
  byId("details").hidden = !shape;
  if (!shape) return;
  const isLine = shape.kind === "lines";
  setUnlessTyping("shape-name", shape.name);
  setUnlessTyping("shape-anchor", shape.anchor);
  setUnlessTyping("shape-min", Number((shape.min_size * PERCENT).toPrecision(6)));
  setUnlessTyping("shape-max", Number((shape.max_size * PERCENT).toPrecision(6)));
  setUnlessTyping("shape-inside", view?.lines[shape.name]?.inside ?? 0);
  byId("inside-row").hidden = byId("flip").hidden = !isLine;
  byId("remove-point").hidden = !editor.canRemoveCorner;
}

function showTools({ draft, canFinish }) {
  byId("tools").hidden = Boolean(draft);
  byId("drafting").hidden = !draft;
  if (!draft) return;
  byId("finish").hidden = draft.kind === "lines";
  byId("finish").disabled = !canFinish;
  byId("hint").textContent = {
    zones: "Tap each corner of the ground to watch.",
    lines: "Tap each end of the line, where feet will cross it.",
    masks: "Tap each corner of the area to ignore.",
  }[draft.kind];
}

function eventText(event) {
  const who = `#${event.id}`;
  switch (event.type) {
    case "found": return `${who} appeared`;
    case "lost": return `${who} ${LOSS_TEXT[event.reason]} after ${Math.round(event.duration)} s`;
    case "enter": return `${who} entered ${event.zone}`;
    case "leave": return `${who} left ${event.zone} after ${Math.round(event.dwell)} s`;
    case "cross": return `${who} crossed ${event.line}, going ${event.direction}`;
    case "occupancy": return `${event.zone ?? "Whole picture"}: ${presenceText(event).toLowerCase()}`;
    default: return CAMERA_TROUBLE[event.state] ?? `Camera ready, ${event.width} × ${event.height}`;
  }
}

function showEvents(view) {
  const skew = Date.now() / 1000 - view.clock; // a Pi may not know the time
  rebuild("events", [...view.events].reverse(), (event) => {
    const time = new Date((event.clock + skew) * 1000).toLocaleTimeString();
    return html("li", {}, html("time", {}, time), html("span", {}, eventText(event)));
  });
}
