// Keeps the page current, and previews waits. All else works without this script.
"use strict";

const refreshEvery = 3000;
const patience = 10000;
const typingPause = 200;

const main = document.getElementById("main");
const contact = document.getElementById("contact");

async function read(address) {
  // A redirect is a proxy or an authentication function that wants a new sign-in.
  const response = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(patience) });
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

// Bringing the page up to date. It is changed in place, node by node, since replacing
// a node would take its focus, selection and typed text with it.

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

// Moving a node loses what isHeld looks for. Removing it also loses what isInUse does.
const isHeld = (node) => node.contains(document.activeElement) || isSelected(node);
const hasOrIs = (node, selector) => node instanceof Element && (node.matches(selector) || node.querySelector(selector));
const isInUse = (node) => isHeld(node) || hasOrIs(node, "[data-keep], details[open]");

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || ""}`;

function update(node, fresh) {
  if (!(node instanceof Element)) {
    if (node.nodeValue !== fresh.nodeValue && !isSelected(node)) node.nodeValue = fresh.nodeValue;
    return;
  }
  // A form that is in use also keeps its revision, so that saving it can find a conflict.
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
    else if (node instanceof Element && !node.matches("[data-keep]")) node.toggleAttribute("data-gone", true);
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    while (next && unmatched.includes(next)) next = next.nextSibling;
    if (node === next || (node.parentNode === parent && isHeld(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// A browser keeps the top of the window still, which is not enough for a field further down.
function holdingStill(change) {
  const focused = document.activeElement;
  const { top } = focused.getBoundingClientRect();
  change();
  if (scrollY > 0 && top > 0 && top < innerHeight) scrollBy(0, focused.getBoundingClientRect().top - top);
}

// Staying in contact.

let readAt = Date.now();
let timer;

function showAge() {
  if (contact.hidden) return;
  const seconds = Math.round((Date.now() - readAt) / 1000);
  const age = seconds < 120 ? `${seconds} s` : seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
  document.getElementById("contact-age").textContent = `The figures below are ${age} old, from ${document.getElementById("read-at").textContent}.`;
}

function loseContact(why) {
  const reason = document.getElementById("contact-why");
  contact.hidden = false;
  if (reason.textContent !== why) reason.textContent = why;
  document.title = "(!) No contact";
  showAge();
}

async function refresh() {
  clearTimeout(timer);
  timer = null;
  const { response, page } = await read(main.dataset.self).catch(() => ({}));
  timer = setTimeout(refresh, refreshEvery);
  const fresh = page?.querySelector("main[data-self]");
  if (fresh) {
    holdingStill(() => updateChildren(main, fresh));
    document.title = page.title;
    readAt = Date.now();
    contact.hidden = true;
    document.getElementById("contact-why").textContent = "";
  } else if ([401, 403].includes(response?.status) || response?.type === "opaqueredirect") {
    loseContact("You are signed out. Reload the page to sign in.");
  } else {
    loseContact("Lost contact with the connector. Trying again.");
  }
}

// The waits are asked for, so that the rule behind them is written only once.

const previews = new WeakMap();

function preview(form) {
  clearTimeout(previews.get(form));
  const mine = setTimeout(async () => {
    const { response, page } = await read(`${form.dataset.preview}&${new URLSearchParams(new FormData(form))}`).catch(() => ({}));
    if (previews.get(form) !== mine) return;
    form.querySelector("[data-waits]").replaceChildren(...(response?.ok ? page.body.childNodes : ["The waits cannot be worked out just now."]));
  }, typingPause);
  previews.set(form, mine);
}

main.addEventListener("input", ({ target: { form } }) => {
  form.closest("[data-settings]").toggleAttribute("data-keep", true);
  form.querySelector("[data-unsaved]").hidden = false;
  if (form.dataset.preview) preview(form);
});

// A reload should neither repeat a confirmation nor post a refused form again.
history.replaceState(null, "", main.dataset.self + location.hash);
timer = setTimeout(refresh, refreshEvery);
setInterval(showAge, 1000);
// A browser slows the timers of a tab that is out of sight.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && timer) refresh();
});
