"use strict";
// Everything around the picture: status, the list of shapes, tools and events.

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
  stopped: "was no longer followed",
};
const DRAWING_HINTS = {
  zones: "Tap each corner of the ground to watch.",
  lines: "Tap each end of the line, where feet will cross it.",
  masks: "Tap each corner of the area to ignore. Done saves it.",
};
const LABEL_PLURALS = { person: "People", animal: "Animals", vehicle: "Vehicles" };

const presenceText = ({ occupied, count }) => (occupied === null ? "Unknown" : occupied ? `Occupied · ${count}` : "Clear");

function showNotice(text) {
  byId("notice").hidden = !text;
  showText("notice", text ?? "");
}

function showPill(id, text, mood = "") {
  showText(id, text);
  byId(id).className = `pill ${mood}`;
}

const showWarnings = (...texts) => showList("warnings", texts.filter(Boolean), (text) => html("li", {}, text));

function enableControls(isOnline) {
  for (const id of ["sensitivity", "pause", "relearn", "record"]) byId(id).disabled = !isOnline;
}

function showOffline(reason, lastView) {
  showNotice(reason);
  showPill("presence", "Offline", "bad");
  showPill("camera", "Camera unknown");
  showPill("broker", "Broker unknown");
  showWarnings();
  enableControls(false);
  showText("sensitivity-value", "");
  showText("record", "Download the next minute");
  if (lastView?.recording) showText("clip-outcome", "The clip was cut short: edgetrack stopped answering.");
}

function showStatus(view) {
  const { broker, camera } = view.status;
  const brokerPill = { connected: ["Broker connected", "good"], "not configured": ["No broker"] }[broker];
  const present = Object.entries(view.labels).filter(([, { count }]) => count);
  const kinds = present.map(([label, { count }]) => `${count} ${count > 1 ? LABEL_PLURALS[label].toLowerCase() : label}`);
  const presence = presenceText(view.presence) + (kinds.length ? ` (${kinds.join(", ")})` : "");
  document.title = `${view.name} · edgetrack`;
  showText("name", view.name);
  showPill("presence", view.paused ? "Paused" : presence, view.presence.occupied ? "good" : "");
  showPill("camera", `Camera ${view.camera}`, view.camera === "ok" ? "good" : "bad");
  byId("camera").title = `${view.width} × ${view.height}`;
  showPill("broker", ...(brokerPill ?? ["Broker trouble", "bad"]));
  showWarnings(
    view.unsaved && `Changes are not saved, and will be gone after a restart. ${sentence(view.unsaved)}`,
    !brokerPill && broker && sentence(broker),
  );
  const cause = view.camera === "missing" && camera !== "missing" ? `: ${camera}` : "";
  const trouble = CAMERA_TROUBLE[view.camera];
  showNotice(view.paused ? "Paused. No picture is shown or recorded." : trouble && trouble + cause);
  showControls(view);
}

function showControls(view) {
  enableControls(true);
  showText("pause", view.paused ? "Resume" : "Pause");
  byId("record").disabled = view.recording > 0 || view.camera === "missing" || view.paused;
  showText("record", view.recording ? `Recording, ${view.recording} s left` : "Download the next minute");
  if (view.recording || view.clip_cut_short) showText("clip-outcome", view.clip_cut_short ?? "");
  const slider = byId("sensitivity"); // it follows only changes, or it would jump back under a finger
  if (slider.inForce !== view.sensitivity) slider.value = slider.inForce = view.sensitivity;
  showText("sensitivity-value", slider.value);
}

function shapeSummary({ kind, name }, view) {
  if (kind === "masks") return "Mask";
  const state = view && Object.hasOwn(view[kind], name) && view[kind][name];
  if (!state) return "";
  return kind === "zones" ? presenceText(state) : `${state.entered} in · ${state.exited} out · ${state.inside} inside`;
}

function showShapeList(store, view) {
  const rows = store.list.map((shape, index) => [index, shape.kind, shape.name, shapeSummary(shape, view), shape === store.selected]);
  showList("shapes", rows, ([index, kind, name, summary, pressed]) => {
    const attributes = { class: kind, "aria-pressed": pressed, "data-index": index };
    return html("li", {}, html("button", attributes, html("span", {}, name), html("small", {}, summary)));
  });
  byId("shapes").setAttribute("aria-busy", store.isSaving);
  showText("toml", store.toml);
  byId("as-toml").hidden = !store.toml;
}

function showTools({ draft, canFinish, canUndo }) {
  byId("undo").disabled = byId("undo-corner").disabled = !canUndo;
  byId("tools").hidden = Boolean(draft);
  byId("drafting").hidden = !draft;
  if (!draft) return;
  byId("finish").hidden = draft.kind === "lines";
  byId("finish").disabled = !canFinish;
  showText("hint", DRAWING_HINTS[draft.kind]);
}

function eventText(event) {
  const who = event.label ? `${capitalised(event.label)} #${event.id}` : `#${event.id}`;
  switch (event.type) {
    case "found": return `${who} appeared`;
    case "identified": return `#${event.id} is named: ${event.detail ?? event.label}`;
    case "lost": return `${who} ${LOSS_TEXT[event.reason]} after ${durationText(event.duration)}`;
    case "enter": return `${who} ${event.parked ? "is parked in" : "entered"} ${event.zone}`;
    case "leave": return `${who} ${event.reason === "left" ? "left" : "stopped counting in"} ${event.zone} after ${durationText(event.dwell)}`;
    case "cross": return `${who} crossed ${event.line}, going ${event.direction}`;
    case "occupancy": return `${event.zone ?? "Whole picture"}: ${presenceText(event).toLowerCase()}`;
    default: return CAMERA_TROUBLE[event.state] ?? `Camera ready, ${event.width} × ${event.height}`;
  }
}

function showEvents(view) {
  const skew = Date.now() / 1000 - view.clock; // a Pi may not know the time
  showList("events", [...view.events].reverse(), (event) => {
    const time = new Date((event.clock + skew) * 1000).toLocaleTimeString();
    return html("li", {}, html("time", {}, time), html("span", {}, eventText(event)));
  });
}
