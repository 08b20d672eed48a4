"use strict";
// Name tags on the picture, placed so that none covers another.

const TAG_HEIGHT = 19;
const TAG_PADDING = 6;
const TAG_GAP = 2;
const TAG_LETTERS = 28;
const TAG_STEPS = [0, 1, -1, 2, -2]; // how many rows down a tag may be moved
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "600 12px system-ui, sans-serif" });

class Tags {
  // `taken` are the places of tags that are already there.
  constructor(root, taken = []) {
    Object.assign(this, { root, taken: [...taken] });
  }

  // At or near the first of `spots` that has room, each the pixels of a top left corner. Null if there is no room.
  place(name, spots) {
    const letters = [...name];
    const text = letters.length > TAG_LETTERS ? `${letters.slice(0, TAG_LETTERS - 1).join("")}…` : name;
    const width = ruler.measureText(text).width + 2 * TAG_PADDING;
    const choices = TAG_STEPS.flatMap((rows) => spots.map(([x, y]) => ({
      x: clamped(x, 0, this.root.clientWidth - width),
      y: clamped(y + rows * (TAG_HEIGHT + TAG_GAP), 0, this.root.clientHeight - TAG_HEIGHT),
      width,
    })));
    const clash = (a, b) => a.x < b.x + b.width + TAG_GAP && b.x < a.x + a.width + TAG_GAP && Math.abs(a.y - b.y) <= TAG_HEIGHT;
    const free = choices.find((choice) => !this.taken.some((other) => clash(choice, other)));
    if (!free) return null;
    this.taken.push(free);
    const plate = svg("rect", { ...free, height: TAG_HEIGHT, rx: 4 });
    return svg("g", { class: "tag" }, plate, svg("text", { x: free.x + TAG_PADDING, y: free.y + 14 }, text));
  }
}
