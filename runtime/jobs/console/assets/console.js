// This script refreshes the page, and previews the waits between retries. Everything else works
// without it.
"use strict";

const refreshIntervalMs = 3000;
const requestTimeoutMs = 10000;
const previewDelayMs = 200;

const main = document.getElementById("main");
const contact = document.getElementById("contact");

async function fetchPage(url) {
  // A redirect means that a proxy or an authenticator wants the operator to sign in again.
  const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(requestTimeoutMs) });
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

// Updating the page. The DOM is changed in place, node by node, because replacing a node would lose
// its focus, selection and typed text.

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

// A node must not be moved while it has the focus or selection, nor removed while it is in use.
const hasFocusOrSelection = (node) => node.contains(document.activeElement) || isSelected(node);
const matchesOrContains = (node, selector) => node instanceof Element && (node.matches(selector) || node.querySelector(selector));
const isInUse = (node) => hasFocusOrSelection(node) || matchesOrContains(node, "[data-keep], details[open]");

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || ""}`;

function update(node, fresh) {
  if (!(node instanceof Element)) {
    if (node.nodeValue !== fresh.nodeValue && !isSelected(node)) node.nodeValue = fresh.nodeValue;
    return;
  }
  // A form that is in use also keeps its old revision, so that saving it can detect a conflict.
  if (node.matches("[data-keep], [data-settings]:focus-within")) return;
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  updateChildren(node, fresh);
}

function updateChildren(parent, fresh) {
  const unmatched = [...parent.childNodes];
  const wanted = [...fresh.childNodes].map((child) => {
    const at = unmatched.findIndex((node) => keyOf(node) === keyOf(child));
    if (at < 0) return document.importNode(child, true);
    const [node] = unmatched.splice(at, 1);
    update(node, child);
    return node;
  });
  for (const node of unmatched) {
    if (!isInUse(node)) node.remove();
    else if (node instanceof Element && !node.matches("[data-keep]")) node.toggleAttribute("data-outdated", true);
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    while (next && unmatched.includes(next)) next = next.nextSibling;
    if (node === next || (node.parentNode === parent && hasFocusOrSelection(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// A browser anchors scrolling at the top of the window, so a focused field further down could move.
function keepFocusInPlace(change) {
  const focused = document.activeElement;
  const { top } = focused.getBoundingClientRect();
  change();
  if (scrollY > 0 && top > 0 && top < innerHeight) scrollBy(0, focused.getBoundingClientRect().top - top);
}

// Polling the server.

let readAt = Date.now();
let timer;

function showAge() {
  if (contact.hidden) return;
  const seconds = Math.round((Date.now() - readAt) / 1000);
  const age = seconds < 120 ? `${seconds} s` : seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
  document.getElementById("contact-age").textContent = `The figures below are ${age} old, from ${document.getElementById("read-at").textContent}.`;
}

function showDisconnected(why) {
  const reason = document.getElementById("contact-why");
  contact.hidden = false;
  if (reason.textContent !== why) reason.textContent = why;
  document.title = "(!) No contact";
  showAge();
}

async function refresh() {
  clearTimeout(timer);
  timer = null;
  const { response, page } = await fetchPage(main.dataset.self).catch(() => ({}));
  timer = setTimeout(refresh, refreshIntervalMs);
  const fresh = page?.querySelector("main[data-self]");
  if (fresh) {
    keepFocusInPlace(() => updateChildren(main, fresh));
    document.title = page.title;
    readAt = Date.now();
    contact.hidden = true;
    document.getElementById("contact-why").textContent = "";
  } else if ([401, 403].includes(response?.status) || response?.type === "opaqueredirect") {
    showDisconnected("You are signed out. Reload the page to sign in.");
  } else {
    showDisconnected("Lost contact with the connector. Trying again.");
  }
}

// The server computes the preview, so that the back-off rule is written only once.

const previewTimers = new WeakMap();

function preview(form) {
  clearTimeout(previewTimers.get(form));
  const pending = setTimeout(async () => {
    const { response, page } = await fetchPage(`${form.dataset.preview}&${new URLSearchParams(new FormData(form))}`).catch(() => ({}));
    if (previewTimers.get(form) !== pending) return;
    form.querySelector("[data-waits]").replaceChildren(...(response?.ok ? page.body.childNodes : ["The waits cannot be worked out just now."]));
  }, previewDelayMs);
  previewTimers.set(form, pending);
}

main.addEventListener("input", ({ target: { form } }) => {
  form.closest("[data-settings]").toggleAttribute("data-keep", true);
  form.querySelector("[data-unsaved]").hidden = false;
  if (form.dataset.preview) preview(form);
});

// A reload should neither repeat a confirmation nor post a refused form again.
history.replaceState(null, "", main.dataset.self + location.hash);
timer = setTimeout(refresh, refreshIntervalMs);
setInterval(showAge, 1000);
// A browser slows the timers of a hidden tab, so refresh as soon as the tab is visible again.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && timer) refresh();
});
