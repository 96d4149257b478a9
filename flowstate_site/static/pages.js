// What every page does with keys, writes, typed text and failures. Every page works without this file.
"use strict";

// Writes go one at a time. What is pressed during one waits for its answer, so that it acts on what is true by then.

const PATIENCE_MS = 10_000;

let isWriting = false;
let isOverdue = false;
const held = [];

function afterWrites(action) {
  if (isWriting) held.push(action);
  else action();
}

function setWriting(value) {
  [isWriting, isOverdue] = [value, false];
  document.body.classList.toggle("is-writing", value);
  while (!isWriting && held.length) held.shift()();
}

// What was pressed counted on the write. Undo, for one, would now take back the step before it.
function dropHeld() {
  held.length = 0;
  document.dispatchEvent(new Event("held-dropped"));
}

document.addEventListener("htmx:beforeSend", ({ detail: { requestConfig, xhr } }) => {
  if (requestConfig.verb === "get") return;
  setWriting(true);
  const waiting = setTimeout(() => {
    isOverdue = true;
    dropHeld();
    sayFailure("FlowState has not answered yet. It may still be at work.", "post");
  }, PATIENCE_MS);
  xhr.addEventListener("loadend", () => {
    clearTimeout(waiting);
    if (!xhr.status || xhr.status >= 400) dropHeld();
    setWriting(false);
  });
});

document.addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("a[href], button:not([type=button])");
    if (!control || !isWriting || (isOverdue && control.href)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    afterWrites(() => {
      // The answer may have replaced it. A button without an id is then dropped, as its successor may mean another thing.
      const successor = control.isConnected ? control : document.getElementById(control.id);
      if (successor) successor.click();
      else if (control.href) location.assign(control.href);
    });
  },
  true,
);

// A form that is sent in place leaves the address as the page that it shows would have it.
// A page that is the answer to a plain form has no address to come back to.
const addressToReturnTo = () => ("wasPosted" in document.body.dataset ? "" : location.pathname + location.search);

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.target.id === "main" && detail.formData.has("next")) detail.formData.set("next", addressToReturnTo());
});

const wasRedirected = ({ xhr, pathInfo }) => xhr.responseURL !== new URL(pathInfo.finalRequestPath, location).href;

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "main" || !wasRedirected(detail)) return;
  // The write was done, even if it took away the page that it led back to.
  if (detail.xhr.status === 404) Object.assign(detail, { shouldSwap: true, isError: false });
  history.replaceState({ htmx: true }, "", detail.xhr.responseURL);
  delete document.body.dataset.wasPosted;
});

// A line with `data-stays` keeps its place in the window when its form is answered, though lines are added above it.
// The lines that were ticked stay so.

let staying = null;

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const line = detail.requestConfig.elt.closest("[data-stays]");
  staying = line && { id: line.id, top: line.getBoundingClientRect().top, ticked: [...document.querySelectorAll("[data-stays] :checked")] };
});

document.addEventListener("htmx:afterSwap", () => {
  const line = staying && document.getElementById(staying.id);
  if (!line) return;
  scrollBy(0, line.getBoundingClientRect().top - staying.top);
  for (const box of document.querySelectorAll("[data-stays] [type=checkbox]")) box.checked = staying.ticked.some(({ value }) => value === box.value);
});

// Nothing that was typed is lost without a question.

const TEXT_BOXES = "form[method=post] :is(textarea, input[type=text])";

function typedIn(region) {
  // The server hands text back that it has not saved, as beside an error.
  const isUnsaved = (box) => box.value !== box.defaultValue || (box.value && box.form.matches("[data-unsaved], :has(.errorlist)"));
  const choices = [...region.querySelectorAll("form[method=post] [type=radio]:checked")].filter((choice) => !choice.defaultChecked);
  return [...[...region.querySelectorAll(TEXT_BOXES)].filter(isUnsaved), ...choices];
}

// Back fills in again what was typed into a form, even if that has been saved since.
window.addEventListener("pageshow", () => {
  for (const box of document.querySelectorAll(TEXT_BOXES)) {
    if (box.form.matches("[data-was-saved]")) box.defaultValue = box.value;
  }
});

document.addEventListener("htmx:beforeRequest", (event) => {
  const { elt, target, requestConfig } = event.detail;
  const sent = requestConfig.verb === "post" ? (elt.form ?? elt) : null;
  if (sent?.hasAttribute("data-keeps-typed") || typedIn(target).every((box) => box.form === sent)) return;
  const isPolling = !requestConfig.triggeringEvent;
  if (isPolling || !confirm("Go on, and lose what you typed?")) event.preventDefault();
});

// An answer that leads to another page has taken what was sent, so leaving loses nothing.
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  if (detail.requestConfig.verb === "get" || !detail.xhr.getResponseHeader("HX-Redirect")) return;
  (detail.requestConfig.elt.form ?? detail.requestConfig.elt).dataset.sent = "";
  dropHeld();
  setWriting(false);
});

window.addEventListener("beforeunload", (event) => {
  if (!isWriting && typedIn(document).every((box) => "sent" in box.form.dataset)) return;
  event.preventDefault();
  allowSendingAgain(); // The owner may choose to stay.
});

// A plain form is sent once, however often its button is pressed.

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post" || event.defaultPrevented) return;
  if ("sent" in event.target.dataset) event.preventDefault();
  event.target.dataset.sent = "";
});

function allowSendingAgain() {
  for (const form of document.querySelectorAll("form[data-sent]")) delete form.dataset.sent;
}

window.addEventListener("pageshow", () => {
  allowSendingAgain();
  (document.querySelector("[aria-invalid]") ?? document.querySelector(".medium .search input[value=''], .medium .search input:not([value])"))?.focus();
});

// A key presses the control that names it in `data-key`.

const isShortcut = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input:not([type=checkbox]), textarea, select"));

document.addEventListener("keydown", (event) => {
  // A key that is held down must not act on what nobody has seen.
  if (!isShortcut(event) || event.repeat || event.defaultPrevented) return;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key.split(" ").includes(event.key));
  if (!control) return;
  event.preventDefault();
  control.click();
  control.closest("details[open]")?.querySelector("textarea, input")?.focus();
});

// Messages.

document.addEventListener("click", (event) => event.target.closest("[data-closes]")?.parentElement.remove());

document.addEventListener("htmx:afterSettle", () => {
  const count = document.getElementById("count")?.dataset.count;
  document.title = (Number(count) ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
});

// A write's failure stays until the next write is answered. Polls that fail or succeed meanwhile say nothing about it.
function sayFailure(text, verb) {
  const shown = document.querySelector("[data-failure]");
  if (shown?.textContent === text || (shown?.dataset.failure === "post" && verb === "get")) return;
  const line = Object.assign(document.createElement("p"), { className: "message error", textContent: text });
  line.dataset.failure = verb;
  document.getElementById("status").replaceChildren(line);
}

const FAILURES = {
  403: "This page's sign-in is out of date. Reload it.",
  503: "The database is busy or not answering. Try again in a moment.",
};

document.addEventListener("htmx:afterRequest", ({ detail: { successful, requestConfig } }) => {
  if (successful) document.querySelector(requestConfig.verb === "get" ? "[data-failure=get]" : "[data-failure]")?.remove();
});
document.addEventListener("htmx:responseError", ({ detail: { xhr, requestConfig } }) => {
  sayFailure(FAILURES[xhr.status] ?? "That did not work. Reload the page and try again.", requestConfig.verb);
});
document.addEventListener("htmx:sendError", ({ detail: { requestConfig } }) => {
  const why = location.protocol === "https:" ? "FlowState cannot be reached. Is its computer on?" : "FlowState is not running. Open its shortcut to start it.";
  sayFailure(requestConfig.verb === "get" ? why : `${why} Reload this page then, to see whether your last step was saved.`, requestConfig.verb);
});
