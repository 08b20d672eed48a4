"use strict";
// Helpers for the other scripts. Text reaches the page only as text nodes, never as markup.

const TOKEN = new URLSearchParams(location.search).get("token");
const REQUEST_TIMEOUT_MS = 8000;
const TOAST_MS = 5000;

const byId = (id) => document.getElementById(id);
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const sentence = (text) => capitalised(text).replace(/\.?$/, ".");
const clamped = (value, least, most) => Math.max(Math.min(value, most), least);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Only rows that changed are built again, so that the focus, the scroll position and a half-made tap survive.
function showList(id, rows, build) {
  const list = byId(id);
  const before = [...list.children];
  const focused = before.findIndex((node) => node.contains(document.activeElement));
  const unused = new Map(before.map((node) => [node.signature, node]));
  const nodes = rows.map((row) => {
    const signature = JSON.stringify(row);
    const node = unused.get(signature) ?? Object.assign(build(row), { signature });
    unused.delete(signature);
    return node;
  });
  for (const node of before) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, index) => list.children[index] === node || list.insertBefore(node, list.children[index] ?? null));
  if (focused < 0 || list.contains(document.activeElement)) return;
  (nodes[focused] ?? nodes.at(-1))?.querySelector("button")?.focus({ preventScroll: true });
}

// Setting the same text again would drop what the user has selected of it.
function showText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function durationText(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const apiUrl = (path, query = {}) => `api/${path}?${new URLSearchParams({ ...query, token: TOKEN })}`;

async function api(method, path, { query, body } = {}) {
  const reply = await fetch(apiUrl(path, query), {
    method,
    body: body && JSON.stringify(body),
    headers: body && { "Content-Type": "application/json" },
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch(() => {
    throw new Error("No answer from edgetrack.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  const answer = await reply.json();
  if (method !== "GET" && answer.unsaved) toast("In force, but not saved: it will be gone after a restart.");
  return answer;
}

const control = (body) => api("POST", "controls", { body }).catch((error) => toast(`Not changed. ${error.message}`));

function toast(text) {
  const box = byId("toast");
  box.textContent = text;
  box.hidden = false;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (box.hidden = true), TOAST_MS);
}
