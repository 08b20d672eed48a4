"use strict";
// Draws the picture and all that lies over it. Points are in 0..1 until `pixels` places them.

const OBJECT_COLOURS = ["#fde047", "#38bdf8", "#f472b6", "#a3e635", "#fb923c", "#c084fc"];
const ARROW_LENGTH = 24;
const MIDPOINT_SPACE = 56; // an edge shorter than this, in pixels, has no room for a handle of its own
const GRIP_SPACE = 30; // pixels between the handle that moves a shape and the others

const between = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
const edgesOf = (points) => points.map((point, index) => [point, points[(index + 1) % points.length]]);

class Stage {
  root = byId("stage");
  #shapeTags = new Tags(this.root);
  #objects = [];

  pixels([x, y]) {
    return [x * this.root.clientWidth, y * this.root.clientHeight];
  }

  // In pixels of the screen, so that zooming in with two fingers allows finer work.
  distance(a, b) {
    return Math.hypot(...this.pixels([a[0] - b[0], a[1] - b[1]])) * visualViewport.scale;
  }

  // Without a view, nothing that was live stays on show.
  showView(view) {
    if (view?.aspect) this.root.style.setProperty("--aspect", view.aspect);
    for (const layer of ["picture", "foreground"]) {
      byId(layer).hidden = !view?.[layer];
      if (view?.[layer]) byId(layer).src = view[layer];
      else byId(layer).removeAttribute("src");
    }
    this.#objects = view?.objects ?? [];
    this.#showObjects();
  }

  showShapes(store, view) {
    this.#shapeTags = new Tags(this.root);
    byId("shape-layer").replaceChildren(...store.list.map((shape) => this.#shape(shape, store, view)));
    this.#showObjects();
  }

  // Each is { role, index, point }. A midpoint's index is that of the corner it would become.
  handlesOf({ kind, points }) {
    const corners = points.map((point, index) => ({ role: "corner", index, point }));
    const midpoints = (kind === "lines" ? [] : edgesOf(points))
      .map((edge, index) => this.distance(...edge) > MIDPOINT_SPACE && { role: "midpoint", index: index + 1, point: between(...edge) })
      .filter(Boolean);
    const others = [...corners, ...midpoints];
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
    const [x, y] = [xs, ys].map((values) => values.reduce((sum, value) => sum + value) / values.length);
    const space = (GRIP_SPACE + 1) / this.root.clientHeight;
    const isFree = (point) => point[1] >= 0 && point[1] <= 1 && others.every((other) => this.distance(point, other.point) >= GRIP_SPACE);
    const grip = [[x, y], [x, Math.max(...ys) + space], [x, Math.min(...ys) - space]].find(isFree) ?? [x, y];
    return [...others, { role: "grip", point: grip }];
  }

  showHandles(shape, chosen, draft) {
    const line = draft && svg("polyline", { class: `outline draft ${draft.kind}`, points: this.#path([...draft.points, ...draft.next]) });
    byId("draft-layer").replaceChildren(...(line ? [line] : []));
    const handles = draft ? draft.points.map((point) => ({ role: "drawn", point })) : shape ? this.handlesOf(shape) : [];
    byId("handles").className = (draft ?? shape)?.kind ?? "";
    byId("handles").replaceChildren(...handles.map(({ role, index, point }) => {
      const handle = html("i", { class: `handle ${role} ${role === "corner" && index === chosen ? "chosen" : ""}` });
      Object.assign(handle.style, { left: `${point[0] * 100}%`, top: `${point[1] * 100}%` });
      return handle;
    }));
  }

  // The ways that visits took, each from a ring to a dot.
  showPaths(visits, chosen) {
    const drawn = visits.filter(({ path }) => path.length).sort((a, b) => (a === chosen) - (b === chosen));
    byId("path-layer").replaceChildren(...drawn.map((visit) => {
      const [[x0, y0], [x1, y1]] = [visit.path[0], visit.path.at(-1)].map((point) => this.pixels(point));
      const emphasis = visit === chosen ? "chosen" : chosen ? "faint" : "";
      return svg(
        "g",
        { class: `path ${visit.label ?? "unknown"} ${emphasis}` },
        svg("polyline", { points: this.#path(visit.path) }),
        svg("circle", { class: "start", cx: x0, cy: y0, r: 5 }),
        svg("circle", { cx: x1, cy: y1, r: 4 }),
      );
    }));
  }

  #path(points) {
    return points.map((point) => this.pixels(point)).join(" ");
  }

  #shape(shape, store, view) {
    const occupied = shape.kind === "zones" && view?.zones[shape.name]?.occupied;
    const points = this.#path(shape.points);
    const isLine = shape.kind === "lines";
    const lowestLeftFirst = [...shape.points].sort((a, b) => b[1] - b[0] - (a[1] - a[0])).map((point) => this.pixels(point));
    return svg(
      "g",
      {
        class: `shape ${shape.kind} ${occupied ? "occupied" : ""} ${shape === store.selected ? "selected" : ""}`,
        "data-index": store.list.indexOf(shape),
      },
      svg("polygon", { class: "outline", points }),
      isLine && svg("polyline", { class: "reach", points }),
      isLine && this.#arrow(shape.points),
      this.#shapeTags.place(shape.name, lowestLeftFirst.map(([x, y]) => [x + 8, y + 3])),
    );
  }

  // From the middle of a line, the way that counts as "in".
  #arrow(ends) {
    const [[x0, y0], [x1, y1]] = ends.map((point) => this.pixels(point));
    const degrees = (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
    return svg("path", {
      class: "outline",
      d: `M0 0V${-ARROW_LENGTH}m-7 8l7 -8l7 8`,
      transform: `translate(${(x0 + x1) / 2} ${(y0 + y1) / 2}) rotate(${degrees})`,
    });
  }

  #showObjects() {
    const tags = new Tags(this.root, this.#shapeTags.taken);
    byId("object-layer").replaceChildren(...this.#objects.map((object) => this.#object(object, tags)));
  }

  #object({ id, box, trail, label, still, parked, predicted }, tags) {
    const [x, y] = this.pixels(box);
    const [width, height] = this.pixels(box.slice(2));
    const size = `${Number((box[2] * box[3] * 100).toPrecision(2))}%`;
    const words = [label ? `${label} #${id}` : `#${id}`, size, parked ? "parked" : still && "still"];
    const group = svg(
      "g",
      { class: `object ${predicted ? "predicted" : ""}` },
      svg("polyline", { class: "mark", points: this.#path(trail) }),
      svg("rect", { class: "mark", x, y, width, height, rx: 3 }),
      svg("circle", { cx: x + width / 2, cy: y + height, r: 4 }),
      tags.place(words.filter(Boolean).join(" · "), [[x - 1, y - TAG_HEIGHT - 2], [x - 1, y + height + 5]]),
    );
    group.style.setProperty("--kind", OBJECT_COLOURS[id % OBJECT_COLOURS.length]);
    return group;
  }
}
