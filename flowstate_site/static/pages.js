// Keys, focus and failures. Every page works without this file.
"use strict";

const SETTLE_MS = 350;

const rowLinks = () => [...document.querySelectorAll("#waiting a.row")];

function move(step) {
  const links = rowLinks();
  const place = links.findIndex((link) => link.hasAttribute("aria-current"));
  const target = links[place + step];
  if (target) target.click();
  else if (step > 0) document.querySelector(".waiting [rel=next]")?.click();
}

const hasTyped = () =>
  [...document.querySelectorAll("#item textarea, #item input[type=text]")].some((box) => box.value !== box.defaultValue);

document.addEventListener(
  "click",
  (event) => {
    const row = event.target.closest("#waiting a.row");
    // The second half of a double click would land on the next item's button.
    const isStray = event.detail > 1 && event.target.closest("#item button");
    if (isStray || (row && hasTyped() && !confirm("Leave this item, and lose what you typed?"))) {
      event.preventDefault();
      event.stopPropagation();
    } else if (row) {
      markRow(row.parentElement.id); // At once, so that a second j goes on from here.
    }
  },
  true,
);

function markRow(id) {
  for (const link of rowLinks()) {
    if (link.parentElement.id === id) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
}

function say(text) {
  const line = Object.assign(document.createElement("p"), { className: "message error floating", textContent: text });
  line.dataset.failure = "";
  if (document.querySelector("[data-failure]")?.textContent !== text) document.getElementById("status").replaceChildren(line);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.getElementById("item")?.focus();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  if (event.key === "j" || event.key === "k") return move(event.key === "j" ? 1 : -1);
  // A key that is held down, or pressed while the next item loads, must not decide what nobody has seen.
  if (event.repeat || document.querySelector("#open .htmx-request, #waiting .htmx-request")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key.split(" ").includes(event.key));
  if (!control) return;
  event.preventDefault();
  control.click();
  control.closest("details[open]")?.querySelector("textarea, input")?.focus();
});

document.addEventListener("htmx:afterSettle", (event) => {
  const count = document.getElementById("count")?.dataset.count;
  document.title = (Number(count) ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  if (event.target.id !== "open") return;
  const item = document.getElementById("item");
  const further = document.querySelector(".waiting [rel=next]");
  if (further && item.dataset.row && !document.getElementById(item.dataset.row)) return further.click();
  if (event.detail.requestConfig.verb === "post") {
    // A double tap, or a key that bounced, must not decide an item that has only just come up.
    const buttons = [...item.querySelectorAll(".actions button")];
    for (const button of buttons) button.disabled = true;
    setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLE_MS);
  }
  markRow(item.dataset.row);
  document.getElementById(item.dataset.row)?.scrollIntoView({ block: "nearest" });
  (item.querySelector("[aria-invalid]") ?? item).focus({ preventScroll: true });
  if (item.getBoundingClientRect().top < 0) item.scrollIntoView();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.querySelector("[data-failure]")?.remove();
});
document.addEventListener("htmx:sendError", () =>
  say(location.protocol === "https:" ? "FlowState cannot be reached. Is its computer on?" : "FlowState is not running. Start it with: flowstate review-page"),
);
const FAILURES = {
  403: "This page's sign-in is out of date. Reload it.",
  503: "The database is busy or not answering. Try again in a moment.",
};
document.addEventListener("htmx:responseError", ({ detail }) => say(FAILURES[detail.xhr.status] ?? "That did not work. Reload the page and try again."));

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
