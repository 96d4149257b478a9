// What every page does with keys, writes, typed text and failures. Every page works without this file.
"use strict";

// Writes go one at a time. What is pressed during one waits for its answer, so that it acts on what is true by then.

let isWriting = false;
const held = [];

function afterWrites(action) {
  if (isWriting) held.push(action);
  else action();
}

function setWriting(value) {
  isWriting = value;
  document.body.classList.toggle("is-writing", value);
  while (!isWriting && held.length) held.shift()();
}

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.requestConfig.verb === "get") return;
  setWriting(true);
  detail.xhr.addEventListener("loadend", () => setWriting(false));
});

document.addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("a[href], button:not([type=button])");
    if (!control || !isWriting) return;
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

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.target.id === "main" && detail.formData.has("next")) detail.formData.set("next", location.pathname + location.search);
});

const wasRedirected = ({ xhr, pathInfo }) => xhr.responseURL !== new URL(pathInfo.finalRequestPath, location).href;

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "main" || !wasRedirected(detail)) return;
  // The write was done, even if it took away the page that it led back to.
  if (detail.xhr.status === 404) Object.assign(detail, { shouldSwap: true, isError: false });
  history.replaceState({ htmx: true }, "", detail.xhr.responseURL);
});

// A line with `data-stays` keeps its place in the window when its form is answered, though lines are added above it.

let staying = null;

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const line = detail.requestConfig.elt.closest("[data-stays]");
  staying = line && { id: line.id, top: line.getBoundingClientRect().top };
});

document.addEventListener("htmx:afterSwap", () => {
  const line = staying && document.getElementById(staying.id);
  if (line) scrollBy(0, line.getBoundingClientRect().top - staying.top);
});

// Nothing that was typed is lost without a question.

const TEXT_BOXES = "form[method=post] :is(textarea, input[type=text])";

function typedIn(region) {
  const isUnsaved = (box) => box.value !== box.defaultValue || (box.value && box.form.querySelector(".errorlist"));
  return [...region.querySelectorAll(TEXT_BOXES)].filter(isUnsaved);
}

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
  held.length = 0;
  setWriting(false);
});

window.addEventListener("beforeunload", (event) => {
  if (isWriting || typedIn(document).some((box) => !("sent" in box.form.dataset))) event.preventDefault();
});

// A plain form is sent once, however often its button is pressed.

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post" || event.defaultPrevented) return;
  if ("sent" in event.target.dataset) event.preventDefault();
  event.target.dataset.sent = "";
});

window.addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[data-sent]")) delete form.dataset.sent;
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

function sayFailure(text) {
  if (document.querySelector("[data-failure]")?.textContent === text) return;
  const line = Object.assign(document.createElement("p"), { className: "message error", textContent: text });
  line.dataset.failure = "";
  document.getElementById("status").replaceChildren(line);
}

const FAILURES = {
  403: "This page's sign-in is out of date. Reload it.",
  503: "The database is busy or not answering. Try again in a moment.",
};

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.querySelector("[data-failure]")?.remove();
});
document.addEventListener("htmx:responseError", ({ detail }) => sayFailure(FAILURES[detail.xhr.status] ?? "That did not work. Reload the page and try again."));
document.addEventListener("htmx:sendError", ({ detail }) => {
  const why = location.protocol === "https:" ? "FlowState cannot be reached. Is its computer on?" : "FlowState is not running. Open its shortcut to start it.";
  sayFailure(detail.requestConfig.verb === "get" ? why : `${why} Reload this page then, to see whether your last step was saved.`);
});
