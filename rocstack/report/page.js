"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const root = document.documentElement;
const graph = document.getElementById("graph");
const find = document.getElementById("find");
const overview = document.getElementById("overview");
const filters = all("button[data-status]");
const nodes = new Map(all(".node").map((node) => [node.dataset.name, node]));
const needs = (name) => nodes.get(name).dataset.needs.split(" ").filter(Boolean);
const users = (name) => [...nodes.keys()].filter((other) => needs(other).includes(name));
const edges = all(".edge");
const title = document.title;
let current = null;

function reach(start, next) {
  const found = new Set([start]);
  for (const name of found) next(name).forEach((other) => found.add(other));
  return found;
}

// Bring out all that a component needs, and all that needs it.
function trace(name) {
  const sides = name ? [reach(name, needs), reach(name, users)] : [];
  graph.classList.toggle("tracing", Boolean(name));
  for (const [other, node] of nodes) {
    node.classList.toggle("related", sides.some((side) => side.has(other)));
  }
  for (const edge of edges) {
    const { need, user } = edge.dataset;
    edge.classList.toggle("related", sides.some((side) => side.has(need) && side.has(user)));
  }
  // Edges share lanes, so the bright ones have to be painted last.
  graph.firstChild.append(...edges);
  graph.firstChild.append(...all(".edge.related"));
}

// The graph is one tab stop, and the arrow keys move inside it.
function makeTabStop(stop) {
  for (const node of nodes.values()) node.tabIndex = node === stop ? 0 : -1;
}

function addressed() {
  try {
    const id = decodeURIComponent(location.hash.slice(1));
    // A link to an entry that has left the list still leads to its component.
    return document.getElementById(id) ?? document.getElementById(id.split("/", 2).join("/"));
  } catch {
    return null;
  }
}

function show(event) {
  const target = addressed();
  const view = target?.closest(".view") ?? overview;
  current = view.dataset.name ?? null;
  for (const other of all(".view")) other.hidden = other !== view;
  for (const [name, node] of nodes) node.setAttribute("aria-current", name === current);
  document.title = current ? `${current} · ${title}` : title;
  trace(current);
  makeTabStop(nodes.get(current) ?? nodes.values().next().value);
  nodes.get(current)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const entry = target?.closest("details");
  if (entry) entry.open = true;
  if (event && !graph.contains(document.activeElement)) view.querySelector("h2").focus();
  if (target || event) view.scrollIntoView();
  if (target !== view && view.contains(target)) {
    target.scrollIntoView({ block: entry ? "nearest" : "start" });
  }
}

function matches() {
  const word = find.value.trim().toLowerCase();
  const status = filters.find((button) => button.ariaPressed === "true")?.dataset.status;
  const found = [...nodes.values()].filter(
    (node) => node.dataset.words.includes(word) && (!status || node.classList.contains(status)),
  );
  const exact = (node) => node.dataset.words.split(" ").includes(word);
  return found.sort((one, other) => exact(other) - exact(one));
}

function filter() {
  const found = matches();
  graph.classList.toggle("filtered", found.length < nodes.size);
  for (const node of nodes.values()) node.classList.toggle("found", found.includes(node));
  found[0]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function neighbour(node, key) {
  const list = [...nodes.values()];
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (sideways) return list[list.indexOf(node) + sideways];
  const row = Number(node.dataset.row) + (key === "ArrowUp" ? -1 : 1);
  const centre = (other) => other.getBBox().x + other.getBBox().width / 2;
  const distance = (other) => Math.abs(centre(other) - centre(node));
  const inRow = list.filter((other) => Number(other.dataset.row) === row);
  return inRow.sort((one, other) => distance(one) - distance(other))[0];
}

function step(by) {
  const views = all(".view");
  const at = views.findIndex((view) => !view.hidden);
  location.hash = views.at((at + by) % views.length).id;
}

function endSearch(node) {
  find.value = "";
  find.blur();
  filter();
  if (node) location.hash = node.getAttribute("href");
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target === find) {
    if (key === "Enter" && matches().length) endSearch(matches()[0]);
    if (key === "Escape") endSearch();
    return;
  }
  if (key === "/") find.focus();
  else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (key === "Escape") location.hash = "overview";
  else if (key.startsWith("Arrow") && target.matches(".node")) neighbour(target, key)?.focus();
  else return;
  event.preventDefault();
});

for (const [name, node] of nodes) {
  node.addEventListener("pointerenter", () => trace(name));
  node.addEventListener("pointerleave", () => trace(current));
  node.addEventListener("focus", () => makeTabStop(node));
}
for (const button of filters) {
  button.addEventListener("click", () => {
    const pressed = button.ariaPressed !== "true";
    for (const other of filters) other.ariaPressed = String(pressed && other === button);
    filter();
  });
}
// An opened witness goes into the address, ready to be copied.
for (const entry of all("details.entry[id]")) {
  entry.firstChild.addEventListener("click", () => {
    history.replaceState(null, "", `#${(entry.open ? entry.closest(".view") : entry).id}`);
  });
}
document.getElementById("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
});
find.addEventListener("input", filter);
addEventListener("hashchange", show);
root.classList.add("scripted");
show();
