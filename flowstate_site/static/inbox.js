// Moving through the inbox, and making sure that only what has been seen is decided. It builds on pages.js.
"use strict";

const SETTLE_MS = 350;

const rowLinks = () => [...document.querySelectorAll("#waiting a.row")];

function markRow(id) {
  for (const link of rowLinks()) {
    if (link.parentElement.id === id) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
}

function move(step) {
  const links = rowLinks();
  const numberOf = (id) => Number(id?.replace("row-", "") ?? 0);
  // An item that is decided has no link, but it still has its place.
  const here = numberOf(links.find((link) => link.hasAttribute("aria-current"))?.parentElement.id ?? document.getElementById("item").dataset.row);
  const target = (step > 0 ? links : links.reverse()).find((link) => (numberOf(link.parentElement.id) - here) * step > 0);
  (target ?? document.querySelector(`.waiting [rel=${step > 0 ? "next" : "prev"}]`))?.click();
}

document.addEventListener("keydown", (event) => {
  if (!document.getElementById("waiting")) return;
  if (event.key === "Escape") document.getElementById("item")?.focus();
  if (isShortcut(event) && ["j", "k"].includes(event.key)) afterWrites(() => move(event.key === "j" ? 1 : -1));
});

// The row is marked at once, so that a second j goes on from there.
document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.elt.matches("#waiting a.row")) markRow(detail.elt.parentElement.id);
});
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => markRow(document.getElementById("item")?.dataset.row));
}

document.addEventListener(
  "click",
  (event) => {
    // The second half of a double click would land on the next item's button, and so would a key while that loads.
    const isStray = event.detail > 1 || document.querySelector(".waiting .htmx-request");
    if (isStray && event.target.closest("#item button")) event.preventDefault();
  },
  true,
);

document.addEventListener("htmx:afterSettle", ({ target, detail }) => {
  const item = document.getElementById("item");
  if (!item || !["main", "open"].includes(target.id)) return;
  if (detail.requestConfig.verb === "post") {
    // A double tap, or a key that bounced, must not decide an item that has only just come up.
    const buttons = [...item.querySelectorAll(".actions button")];
    for (const button of buttons) button.disabled = true;
    setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLE_MS);
  }
  markRow(item.dataset.row);
  const isBesideTheList = getComputedStyle(item.parentElement).position === "sticky";
  if (isBesideTheList) document.getElementById(item.dataset.row)?.scrollIntoView({ block: "nearest" });
  const chosen = item.querySelector("[aria-invalid], [data-chosen] button");
  (chosen ?? item).focus({ preventScroll: !chosen });
  if (!chosen && item.getBoundingClientRect().top < 0) item.scrollIntoView();
});
