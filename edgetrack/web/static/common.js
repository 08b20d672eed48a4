"use strict";
// Helpers for the other scripts. Text reaches the page only as text nodes, never as markup.

const TOKEN = new URLSearchParams(location.search).get("token");
const REQUEST_TIMEOUT_MS = 8000;
const TOAST_MS = 4000;

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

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
  return reply.json();
}

const control = (body) => api("POST", "controls", { body }).catch((error) => toast(error.message));

function toast(text) {
  const box = byId("toast");
  box.textContent = text;
  box.hidden = false;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (box.hidden = true), TOAST_MS);
}
