"use strict";
// Draws the picture and all that lies over it. Points are in 0..1 until `pixels` places them.

const OBJECT_COLOURS = ["#fde047", "#38bdf8", "#f472b6", "#a3e635", "#fb923c", "#c084fc"];
const TAG_HEIGHT = 19;
const ARROW_LENGTH = 24;
const MIDPOINT_SPACE = 56; // an edge shorter than this, in pixels, has no room for a handle of its own

class Stage {
  root = byId("stage");
  #ruler = document.createElement("canvas").getContext("2d");

  pixels([x, y]) {
    return [x * this.root.clientWidth, y * this.root.clientHeight];
  }

  showView(view) {
    if (view.width) this.root.style.setProperty("--aspect", view.width / view.height);
    for (const layer of ["picture", "foreground"]) {
      byId(layer).hidden = !view[layer];
      if (view[layer]) byId(layer).src = view[layer];
    }
    byId("object-layer").replaceChildren(...view.objects.map((object) => this.#object(object)));
  }

  showShapes(store, view) {
    const stacked = Object.keys(KINDS).flatMap((kind) => store.list.filter((shape) => shape.kind === kind));
    byId("shape-layer").replaceChildren(...stacked.map((shape) => this.#shape(shape, store, view)));
  }

  showHandles(shape, chosen, draft) {
    const layer = svg("g", { class: (draft ?? shape)?.kind ?? "" });
    const points = (draft ?? shape)?.points ?? [];
    if (draft) layer.append(svg("polyline", { class: "outline draft", points: this.#path([...points, ...draft.next]) }));
    if (!draft && shape && shape.kind !== "lines") {
      points.forEach((point, index) => {
        const next = points[(index + 1) % points.length];
        const middle = [(point[0] + next[0]) / 2, (point[1] + next[1]) / 2];
        if (this.distance(point, next) > MIDPOINT_SPACE) layer.append(this.#handle(middle, index, "midpoint", 4));
      });
    }
    points.forEach((point, index) => layer.append(this.#handle(point, index, index === chosen ? "chosen" : "", 7)));
    byId("handle-layer").replaceChildren(layer);
  }

  distance(a, b) {
    return Math.hypot(...this.pixels([a[0] - b[0], a[1] - b[1]]));
  }

  #path(points) {
    return points.map((point) => this.pixels(point)).join(" ");
  }

  #handle(point, index, role, radius) {
    const [cx, cy] = this.pixels(point);
    const parts = [svg("circle", { class: "reach", cx, cy, r: radius }), svg("circle", { class: "knob", cx, cy, r: radius })];
    return svg("g", { class: `handle ${role}`, "data-index": index }, ...parts);
  }

  #shape(shape, store, view) {
    const occupied = shape.kind === "zones" && view?.zones[shape.name]?.occupied;
    const group = svg("g", {
      class: `shape ${shape.kind} ${occupied ? "occupied" : ""} ${shape === store.selected ? "selected" : ""}`,
      "data-index": store.list.indexOf(shape),
    });
    const points = this.#path(shape.points);
    group.append(svg("polygon", { class: "outline", points }));
    if (shape.kind === "lines") group.append(svg("polyline", { class: "reach", points }), this.#arrow(shape.points));
    const corner = shape.points.reduce((best, point) => (point[1] - point[0] > best[1] - best[0] ? point : best));
    const [x, y] = this.pixels(corner);
    group.append(this.#tag(shape.name, x + 8, Math.min(y + TAG_HEIGHT + 3, this.root.clientHeight - 4)));
    return group;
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

  #object({ id, box, trail, still, predicted }) {
    const [x, y] = this.pixels(box);
    const [width, height] = this.pixels(box.slice(2));
    const size = (box[2] * box[3] * 100).toPrecision(2);
    const group = svg(
      "g",
      { class: `object ${predicted ? "predicted" : ""}` },
      svg("polyline", { class: "mark", points: this.#path(trail) }),
      svg("rect", { class: "mark", x, y, width, height, rx: 3 }),
      svg("circle", { cx: x + width / 2, cy: y + height, r: 4 }),
      this.#tag(`#${id} · ${Number(size)}%${still ? " · still" : ""}`, x - 1, y - 2),
    );
    group.style.setProperty("--kind", OBJECT_COLOURS[id % OBJECT_COLOURS.length]);
    return group;
  }

  #tag(text, left, bottom) {
    this.#ruler.font = "600 12px system-ui, sans-serif";
    const width = this.#ruler.measureText(text).width + 12;
    const x = Math.max(Math.min(left, this.root.clientWidth - width), 0);
    const y = Math.max(bottom - TAG_HEIGHT, 0);
    const plate = svg("rect", { x, y, width, height: TAG_HEIGHT, rx: 4 });
    return svg("g", { class: "tag" }, plate, svg("text", { x: x + 6, y: y + 14 }, text));
  }
}
