// Refreshes the page and updates its timers. The page also works without this script.
"use strict";

const refreshIntervalMs = 3000;
const main = document.querySelector("main");
const form = document.querySelector("form");
const offline = document.querySelector("#offline");

// Timers add the time since this response to the API server's time, because the local clock may be skewed.
let lastResponseTime = Date.now();

function formatDuration(milliseconds) {
  const seconds = Math.floor(Math.max(0, milliseconds) / 1000);
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}h` : "";
  const minutes = seconds >= 60 ? `${Math.floor(seconds / 60) % 60}m` : "";
  return `${hours}${minutes}${seconds % 60}s`;
}

function updateTimers() {
  const age = Date.now() - lastResponseTime;
  if (!offline.hidden) {
    // While offline the other timers stop, because their deadlines may no longer apply.
    offline.querySelector("span").textContent = formatDuration(age);
    return;
  }
  const now = Number(main.dataset.now) + age;
  for (const timer of main.querySelectorAll("time")) {
    const { until, since } = timer.dataset;
    setText(timer.firstChild, formatDuration(until ? until - now : now - since));
  }
}

function setText(node, text) {
  if (node.data !== text) {
    node.data = text;
  }
}

const getKey = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

// patchNode updates node in place to match next, which preserves the selection and the focus.
function patchNode(node, next) {
  if (node.nodeType === Node.TEXT_NODE) {
    setText(node, next.data);
    return;
  }
  if (node.isEqualNode(next)) {
    return;
  }
  for (const name of node.getAttributeNames().filter((name) => !next.hasAttribute(name))) {
    node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    node.setAttribute(name, value);
  }

  const oldChildrenByKey = Map.groupBy(node.childNodes, getKey);
  const children = [...next.childNodes].map((nextChild) => {
    const old = oldChildrenByKey.get(getKey(nextChild))?.shift();
    if (old) {
      patchNode(old, nextChild);
    }
    return old ?? nextChild;
  });
  [...oldChildrenByKey.values()].flat().forEach((old) => old.remove());
  reorderChildren(node, children);
}

// reorderChildren orders the children of parent without moving the one that has the focus or the selection, which a move would clear.
function reorderChildren(parent, children) {
  const hasFocusOrSelection = (child) => child.parentNode === parent && (child.contains(document.activeElement) || child.contains(getSelection().anchorNode));
  let cursor = parent.firstChild;
  for (const child of children) {
    if (child === cursor || hasFocusOrSelection(child)) {
      cursor = child.nextSibling;
    } else {
      parent.insertBefore(child, cursor);
    }
  }
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) {
    throw new Error(response.statusText);
  }
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = next.title;
  patchNode(main, next.querySelector("main"));
  patchNode(form.namespace, next.querySelector("select"));
  lastResponseTime = Date.now();
}

async function refreshPeriodically() {
  offline.hidden = await refresh().then(() => true, () => false);
  updateTimers();
  setTimeout(refreshPeriodically, refreshIntervalMs);
}

// On back navigation the browser restores the submitted form values; reset them to match this page.
addEventListener("pageshow", () => form.reset());
setInterval(updateTimers, 250);
setTimeout(refreshPeriodically, refreshIntervalMs);
