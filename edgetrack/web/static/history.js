"use strict";
// The history view: past visits as a list and as paths over the live picture, and each line's counts by the hour.

const HISTORY_INTERVAL_MS = 3000;

function visitSummary({ zones, crossings, reason }) {
  const counts = new Map();
  for (const { line, direction } of crossings) counts.set(`${line} ${direction}`, (counts.get(`${line} ${direction}`) ?? 0) + 1);
  const crossed = [...counts].map(([text, count]) => (count > 1 ? `${text} ×${count}` : text));
  return [...zones, ...crossed, reason ? LOSS_TEXT[reason] : "still here"].join(" · ");
}

function visitRow({ visit, isChosen, isPaused }) {
  const { number, label, detail, time } = visit;
  const picture = () => visit.has_picture && !isPaused && html("img", { src: apiUrl(`history/${number}/picture`), alt: "", loading: "lazy" });
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  const when = timeText(time, { ...(!isToday && { month: "short", day: "numeric" }), hour: "numeric", minute: "2-digit" });
  const title = `${capitalised(detail ?? label ?? "unknown")} · ${durationText(visit.duration)}`;
  const text = html("div", {}, html("time", { datetime: time }, when), title, html("small", {}, visitSummary(visit)));
  const more = isChosen && html(
    "div",
    { class: "more" },
    picture(),
    html("button", { class: "small", "data-action": "mask" }, "False alarm: mask it"),
    visit.has_clip && !isPaused && html("a", { class: "small button", href: apiUrl(`history/${number}/clip`), download: "" }, "Clip"),
    html("button", { class: "small danger", "data-action": "delete" }, "Delete"),
  );
  const head = html("button", { class: "visit", "aria-expanded": isChosen, "data-action": "choose" }, text, !isChosen && picture());
  return html("li", { class: `${label ?? "unknown"} ${isChosen ? "chosen" : ""}`, "data-number": number }, head, more);
}

function historyNote({ visits, settings: { days, pictures, clips } }) {
  if (!days) return "History is switched off in the config file.";
  const off = [!pictures && "thumbnails", !clips && "clips"].filter(Boolean).join(" and ");
  return [
    !visits.length && "No visit matches.",
    `Visits are kept for ${days} ${days === 1 ? "day" : "days"}.`,
    off && `${capitalised(off)} are off; switch them on under [history] in the config file.`,
  ].filter(Boolean).join(" ");
}

class HistoryView {
  #isOpen = false;
  #isPaused = false;
  #page = null; // the daemon's last answer
  #cursors = []; // for each page before this one, the number of its last visit
  #chosen = null; // a visit's number
  #askedAt = 0;

  constructor(stage, store, draftMask) {
    Object.assign(this, { stage, store, draftMask });
    byId("filter").addEventListener("change", () => this.#turnTo([]));
    byId("older").addEventListener("click", () => this.#turnTo([...this.#cursors, this.#page.visits.at(-1).number]));
    byId("newer").addEventListener("click", () => this.#turnTo(this.#cursors.slice(0, -1)));
    byId("visits").addEventListener("click", ({ target }) => this.#act(target));
    byId("delete-history").addEventListener("click", () => {
      if (confirm("Delete every visit, with its thumbnail and clip? This cannot be undone.")) this.#delete("history");
    });
  }

  setOpen(isOpen) {
    this.#isOpen = isOpen;
    if (!isOpen) return;
    const places = this.store.list.filter(({ kind }) => kind !== "masks").map(({ kind, name }) => [`${KINDS[kind]}:${name}`, name]);
    showList("filter-place", [["", "Anywhere"], ...places], ([value, name]) => html("option", { value }, name));
    this.#turnTo([]);
  }

  // Called with each live view.
  follow({ paused }) {
    if (paused !== this.#isPaused) {
      this.#isPaused = paused;
      this.show();
    }
    if (this.#isOpen && performance.now() - this.#askedAt > HISTORY_INTERVAL_MS) this.#load();
  }

  show() {
    const { visits = [], hourly = {}, charted = [], has_older = false } = this.#page ?? {};
    const chosen = visits.find(({ number }) => number === this.#chosen);
    showList("visits", visits.map((visit) => ({ visit, isChosen: visit === chosen, isPaused: this.#isPaused })), visitRow);
    showList("hourly", Object.entries(hourly).map((line) => [...line, ...charted.map((seconds) => seconds * 1000)]), (row) => hourlyChart(...row));
    this.stage.showPaths(visits, chosen);
    byId("older").hidden = !has_older;
    byId("newer").hidden = !this.#cursors.length;
  }

  get #filter() {
    const [, kind, name] = byId("filter-place").value.match(/^(\w+):(.*)/) ?? [];
    const given = [["hours", byId("filter-hours").value], ["label", byId("filter-label").value], [kind, name]];
    return Object.fromEntries(given.filter(([, value]) => value));
  }

  #turnTo(cursors) {
    this.#cursors = cursors;
    byId("export").href = apiUrl("history.csv", this.#filter);
    return this.#load();
  }

  async #load() {
    const askedAt = (this.#askedAt = performance.now());
    const query = { ...this.#filter, ...(this.#cursors.length && { before: this.#cursors.at(-1) }) };
    const [page, note] = await api("GET", "history", { query }).then(
      (page) => [page, historyNote(page)],
      (error) => [null, error.message],
    );
    if (askedAt !== this.#askedAt) return; // a later request has overtaken this one
    this.#page = page;
    showText("history-note", note);
    this.show();
  }

  #act(target) {
    const action = target.closest("[data-action]")?.dataset.action;
    const visit = this.#page?.visits.find(({ number }) => number === Number(target.closest("li")?.dataset.number));
    if (!visit) return;
    if (action === "mask") this.draftMask(visit.bounds);
    if (action === "delete") this.#delete(`history/${visit.number}`);
    if (action === "choose") {
      this.#chosen = visit.number === this.#chosen ? null : visit.number;
      this.show();
    }
  }

  async #delete(path) {
    await api("DELETE", path).catch((error) => toast(`Not deleted. ${error.message}`));
    await this.#turnTo(path === "history" ? [] : this.#cursors);
  }
}
