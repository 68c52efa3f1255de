// This script refreshes the page, previews the waits between retries, keeps unsaved typing from one
// page to the next, and ticks all the keys of a page. Everything else works without it.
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

// A selection does not hold back what is marked data-live, which must never be out of date.
function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true) && !node.parentElement.closest("[data-live]");
}

// A text's mark goes on the block around it, and the next update of that block removes it.
function markOutdated(node) {
  const block = node instanceof Element ? node : node.parentElement.closest("p, dd, li, summary, button, a, h2, h3");
  block?.toggleAttribute("data-outdated", true);
}

// A node must not be moved while it has the focus or selection, nor removed while it is in use.
const hasFocusOrSelection = (node) => node.contains(document.activeElement) || isSelected(node);
const matchesOrContains = (node, selector) => node instanceof Element && (node.matches(selector) || node.querySelector(selector));
const hasTypedText = (node) => node instanceof Element && [...node.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
const isInUse = (node) => hasFocusOrSelection(node) || hasTypedText(node) || matchesOrContains(node, "[data-keep], details[open], input:checked");

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || ""}`;

function update(node, fresh) {
  if (!(node instanceof Element)) {
    if (node.nodeValue === fresh.nodeValue) return;
    if (isSelected(node)) markOutdated(node);
    else node.nodeValue = fresh.nodeValue;
    return;
  }
  // A form that is in use also keeps its old revision, so that saving it can detect a conflict.
  if (node.matches("[data-keep], [data-settings]:focus-within")) return;
  if (node.dataset.version !== fresh.dataset.version) node.querySelector("#notice")?.remove();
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
    else if (!node.matches?.("[data-keep]")) markOutdated(node);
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

function showSignedOut() {
  clearTimeout(timer);
  timer = null;
  const link = Object.assign(document.createElement("a"), { href: main.dataset.self ?? "?", textContent: "Sign in" });
  const message = document.createElement("p");
  message.append("You are signed out. ", link);
  main.replaceChildren(message);
  document.body.replaceChildren(main);
  contact.hidden = true;
  document.title = "Signed out";
  forgetDrafts();
}

// A page without data-self is never updated. It polls only to learn that the session has ended.
async function refresh() {
  clearTimeout(timer);
  timer = null;
  const { response, page } = await fetchPage(main.dataset.self ?? "?page=configuration").catch(() => ({}));
  timer = setTimeout(refresh, refreshIntervalMs);
  const fresh = page?.querySelector("main[data-self]");
  if ([401, 403].includes(response?.status) || response?.type === "opaqueredirect") {
    showSignedOut();
  } else if (!main.dataset.self) {
    return;
  } else if (fresh) {
    keepFocusInPlace(() => updateChildren(main, fresh));
    showWhetherAllAreTicked();
    document.title = page.title;
    readAt = Date.now();
    contact.hidden = true;
    document.getElementById("contact-why").textContent = "";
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

// Drafts. An action loads a new page, so what is typed and not yet saved is kept in the tab's storage.
// A draft has the changed values, the revision that they were typed over, and the last action on them.

const draftPrefix = `sturdy-draft ${location.pathname} `;
const draftKey = (form) => draftPrefix + form.elements.of.value;
const loadDraft = (form) => JSON.parse(sessionStorage.getItem(draftKey(form)));
const saveDraft = (form, draft) => sessionStorage.setItem(draftKey(form), JSON.stringify(draft));
const dropDraft = (form) => sessionStorage.removeItem(draftKey(form));

function forgetDrafts() {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(draftPrefix)) sessionStorage.removeItem(key);
  }
}

function markUnsaved(form) {
  form.closest("[data-settings]").toggleAttribute("data-keep", true);
  for (const hint of form.querySelectorAll("[data-unsaved], [data-cancel]")) hint.hidden = false;
  if (form.dataset.preview) preview(form);
}

function restoreDraft(form) {
  const draft = loadDraft(form);
  if (!draft) return;
  const { values, submitted } = draft;
  const succeeded = submitted && form.closest(".card").querySelector("[data-done]");
  if (succeeded) delete values[submitted];
  if ((succeeded && ["save", "all"].includes(submitted)) || Object.keys(values).length === 0) {
    dropDraft(form);
    return;
  }
  // The server has chosen the revision of a form that it has just accepted or refused.
  const revision = succeeded || form.closest("[data-keep]") ? form.elements.revision.value : draft.revision;
  for (const input of form.closest("[data-settings]").querySelectorAll('[name="revision"]')) input.value = revision;
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  saveDraft(form, { revision, values });
  markUnsaved(form);
}

main.addEventListener("input", ({ target: { form, name, value } }) => {
  if (!form.matches(".settings")) return;
  form.closest(".card").querySelector("#notice")?.remove();
  markUnsaved(form);
  saveDraft(form, { revision: form.elements.revision.value, values: { ...loadDraft(form)?.values, [name]: value } });
});

document.addEventListener("submit", ({ target: form, submitter }) => {
  if (submitter?.value === "sign-out") forgetDrafts();
  const draft = form.closest("[data-settings]") && loadDraft(form);
  // A reset button's value is the key of a field, or "all".
  if (draft) saveDraft(form, { ...draft, submitted: submitter?.value || "save" });
});

main.addEventListener("click", (event) => {
  // The second click of a double click may land on the next page, where another button has moved in.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  if (event.target.matches("[data-cancel]")) dropDraft(event.target.closest("form"));
});

// Choosing keys. Without this script, the box "all" names the keys of its page by itself. With it, the
// box only ticks the others, so that a refresh cannot add a key that the operator has not seen.

const keyBoxes = () => [...main.querySelectorAll('#keys [name="key"]:enabled')];

function showWhetherAllAreTicked() {
  const all = document.getElementById("all-keys");
  if (!all) return;
  const boxes = keyBoxes();
  all.checked = boxes.length > 0 && boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
}

main.addEventListener("change", ({ target }) => {
  if (target.id === "all-keys") for (const box of keyBoxes()) box.checked = target.checked;
  showWhetherAllAreTicked();
});

main.addEventListener("formdata", ({ formData }) => formData.delete("all"));

// A refused form comes back with its ticks and times as attributes, which a refresh removes. A control
// that a script has set no longer follows its attributes.
for (const box of keyBoxes()) box.checked = box.defaultChecked;
for (const field of main.querySelectorAll("#from, #to")) field.value = field.defaultValue;
showWhetherAllAreTicked();

// A reload should not post a refused form again.
history.replaceState(null, "", (main.dataset.self ?? location.search) + location.hash);
timer = setTimeout(refresh, refreshIntervalMs);
setInterval(showAge, 1000);
// A browser slows the timers of a hidden tab, so refresh as soon as the tab is visible again.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && timer) refresh();
});
for (const form of main.querySelectorAll("form.settings")) restoreDraft(form);
