"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const root = document.documentElement;
const graph = document.getElementById("graph");
const find = document.getElementById("find");
const found = document.getElementById("found");
const canvas = document.querySelector(".canvas");
const overview = document.getElementById("overview");
const filters = all("button[data-status]");
const nodes = new Map(all(".node").map((node) => [node.dataset.name, node]));
const needs = (name) => nodes.get(name).dataset.needs?.split(" ").filter(Boolean) ?? [];
const wordsOf = ({ dataset }) => `${dataset.name} ${dataset.aliases ?? ""}`.toLowerCase();
const users = (name) => [...nodes.keys()].filter((other) => needs(other).includes(name));
const isList = graph.matches(".list");
const edges = all(".edge");
const title = document.title;
let current = null;
let shown = { view: overview, hash: null };
let foldedBeforePrint = [];

function reach(start, next) {
  const reached = new Set([start]);
  for (const name of reached) next(name).forEach((other) => reached.add(other));
  return reached;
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

// Unlike scrollIntoView, this leaves the page where it is.
function reveal(node) {
  if (!node) return;
  const box = node.getBoundingClientRect();
  const frame = canvas.getBoundingClientRect();
  const beyond = (low, high) => Math.min(low - 40, 0) + Math.max(high + 40, 0);
  canvas.scrollBy(
    beyond(box.left - frame.left, box.right - frame.right),
    beyond(box.top - frame.top, box.bottom - frame.bottom),
  );
}

const partsOf = (view) => [...view.querySelectorAll("a, button, summary, details")];

// The browser cannot restore a place in a view that is hidden, so each history entry holds its own.
function keepPlace() {
  if (shown.hash !== location.hash) return;
  const parts = partsOf(shown.view);
  const open = parts.flatMap((part, number) => (part.open ? [number] : []));
  const pane = [canvas.scrollLeft, canvas.scrollTop];
  const place = { top: scrollY, pane, open, focus: parts.indexOf(document.activeElement) };
  if (JSON.stringify(place) !== JSON.stringify(history.state)) history.replaceState(place, "");
}

function returnTo(place) {
  const parts = partsOf(shown.view);
  parts.forEach((part, number) => {
    if (part.matches("details")) part.open = place.open.includes(number);
  });
  parts[place.focus]?.focus({ preventScroll: true });
  scrollTo(0, place.top);
  canvas.scrollTo(...place.pane);
}

function goTo(target) {
  const entry = target?.closest("details");
  if (entry) entry.open = true;
  (shown.view.contains(target) ? target : shown.view).scrollIntoView();
}

function show(event) {
  const target = addressed();
  const view = target?.closest(".view") ?? overview;
  shown = { view, hash: location.hash };
  current = view.dataset.name ?? null;
  for (const other of all(".view")) other.hidden = other !== view;
  for (const [name, node] of nodes) node.setAttribute("aria-current", name === current);
  document.title = current ? `${current} · ${title}` : title;
  trace(current);
  makeTabStop([nodes.get(current), ...nodes.values()].find((node) => node?.checkVisibility()));
  reveal(nodes.get(current));
  if (event && !graph.contains(document.activeElement)) {
    view.querySelector("h2").focus({ preventScroll: true });
  }
  if (history.state) returnTo(history.state);
  else if (target || event) goTo(target);
}

function setAddress(id) {
  history.replaceState(history.state, "", `#${id}`);
  shown.hash = location.hash;
}

function fillClipboard(event, text) {
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
}

// A page served over plain HTTP has no navigator.clipboard.
function copyByCommand(text) {
  const fill = (event) => fillClipboard(event, text);
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

async function copy(button, text, otherwise) {
  const label = (button.dataset.label ??= button.textContent);
  let copied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    copied = copyByCommand(text);
  }
  button.textContent = copied ? "Copied" : otherwise;
  setTimeout(() => (button.textContent = label), 3000);
}

function textOf(patch) {
  const bytes = atob(patch.querySelector("a").href.split(",")[1]);
  return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}

// A browser may refuse storage to a page that is a file, or in a frame.
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("rocstack-theme", theme);
    return localStorage.getItem("rocstack-theme");
  } catch {
    return null;
  }
}

function matches() {
  const word = find.value.trim().toLowerCase();
  const status = filters.find((button) => button.ariaPressed === "true")?.dataset.status;
  const fitting = [...nodes.values()].filter(
    (node) => wordsOf(node).includes(word) && (!status || node.classList.contains(status)),
  );
  const exact = (node) => wordsOf(node).split(" ").includes(word);
  return fitting.sort((one, other) => exact(other) - exact(one));
}

function searchWords(fitting) {
  const word = find.value.trim();
  const among = filters.find((button) => button.ariaPressed === "true");
  if (!word) return "";
  if (!fitting.length) {
    const limit = among ? ` among “${among.textContent}”` : "";
    return `No ${found.dataset.noun} matches “${word}”${limit}.`;
  }
  const count = fitting.length === 1 ? "1 match" : `${fitting.length} matches`;
  return `${count}. Enter opens ${fitting[0].dataset.name}.`;
}

function filter() {
  const fitting = matches();
  graph.classList.toggle("filtered", fitting.length < nodes.size);
  for (const node of nodes.values()) node.classList.toggle("found", fitting.includes(node));
  found.textContent = searchWords(fitting);
  found.classList.toggle("none", !fitting.length);
  if (fitting.length < nodes.size) reveal(fitting[0]);
  // A list hides what does not match, and the tab stop may be among that.
  if (isList && fitting.length) makeTabStop([...nodes.values()].find((n) => fitting.includes(n)));
}

function neighbour(node, key) {
  const list = [...nodes.values()].filter((other) => other.checkVisibility());
  const by = key === "ArrowUp" || key === "ArrowLeft" ? -1 : 1;
  if (isList || key === "ArrowLeft" || key === "ArrowRight") return list[list.indexOf(node) + by];
  const row = Number(node.dataset.row) + by;
  const middle = ({ left, right }) => (left + right) / 2;
  const centre = (other) => middle(other.getBoundingClientRect());
  const distance = (other) => Math.abs(centre(other) - centre(node));
  const inRow = list.filter((other) => Number(other.dataset.row) === row);
  return inRow.sort((one, other) => distance(one) - distance(other))[0];
}

function leaveFor(hash) {
  keepPlace();
  location.hash = hash;
}

function step(by) {
  const views = all(".view");
  leaveFor(views.at((views.indexOf(shown.view) + by) % views.length).id);
}

function endFilters() {
  find.value = "";
  for (const button of filters) button.ariaPressed = "false";
  filter();
}

function endSearch(node) {
  find.value = "";
  find.blur();
  filter();
  if (node) leaveFor(node.getAttribute("href"));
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
  else if (key === "Escape") leaveFor("overview");
  else if (key.startsWith("Arrow") && target.matches(".node")) neighbour(target, key)?.focus();
  else return;
  event.preventDefault();
});

for (const [name, node] of nodes) {
  node.addEventListener("pointerenter", () => trace(name));
  node.addEventListener("pointerleave", () => trace(current));
  node.addEventListener("focus", () => makeTabStop(node));
  // In the graph a search dims the rest, and so would hide what this component needs.
  if (!isList) node.addEventListener("click", () => endFilters());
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
    setAddress((entry.open ? entry.closest(".view") : entry).id);
  });
}
for (const button of all(".copy")) {
  button.addEventListener("click", () => {
    setAddress(button.dataset.link);
    copy(button, location.href, "Copy it from the address bar");
  });
}
for (const patch of all(".patch")) {
  const button = patch.querySelector("button");
  button.addEventListener("click", () => copy(button, textOf(patch), "Download it instead"));
  // A selection would lose the last newline, without which the patch does not apply.
  const text = patch.querySelector("pre");
  text.addEventListener("copy", (event) => {
    if (String(getSelection()).trim() === text.textContent.trim()) fillClipboard(event, textOf(patch));
  });
}
document.getElementById("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  storedTheme(root.dataset.theme);
});
find.addEventListener("input", filter);
addEventListener("hashchange", show);
addEventListener("click", keepPlace, true);
addEventListener("scrollend", keepPlace, true);
for (const fold of all("details")) {
  fold.firstChild.addEventListener("click", () => setTimeout(keepPlace));
}
addEventListener("beforeprint", () => {
  foldedBeforePrint.push(...all("details:not([open])"));
  for (const fold of foldedBeforePrint) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of foldedBeforePrint) fold.open = false;
  foldedBeforePrint = [];
});

const header = document.querySelector("header");
const measureHeader = () => root.style.setProperty("--header", `${header.offsetHeight}px`);
if (storedTheme()) root.dataset.theme = storedTheme();
history.scrollRestoration = "manual";
root.classList.add("scripted");
for (const fold of all("details:not(.own)")) fold.open = false;
measureHeader();
new ResizeObserver(measureHeader).observe(header);
show();
