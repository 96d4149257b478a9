// The board by keys and by dragging, and what keeps the owner's place on it. It builds on pages.js.
"use strict";

(() => {
  const ACTIONS = { r: "pending", s: "in_progress", m: "blocked", d: "done", c: "cancelled", "+": "raise", "=": "raise", "-": "lower" };
  const STEPS = { j: [0, 1], k: [0, -1], h: [-1, 0], l: [1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
  const DROPS = { ready: "pending", under_way: "in_progress", blocked: "blocked", closed: "done" };
  const CLOSING = ["done", "cancelled"];
  const TIME_TO_NOTICE_MS = 800;

  const byId = (id) => document.getElementById(id);
  const cardOf = (element) => element?.closest?.(".board .card");
  const columnOf = (element) => element?.closest?.("[data-column]");
  const cardsIn = (column) => [...column.querySelectorAll(".card:not(.leaving)")];

  // The cards that have been closed, and whose answer has yet to come.
  const leaving = new Set();
  let usesKeys = false;
  let isPointerDown = false;
  let dragged = null;

  function focusOn(card, { scroll = usesKeys } = {}) {
    card.querySelector(".title").focus({ preventScroll: true });
    if (scroll) card.scrollIntoView({ block: "nearest" });
  }

  function neighboursOf(card) {
    const all = [...columnOf(card).querySelectorAll(".card")];
    const place = all.indexOf(card);
    return [...all.slice(place + 1), ...all.slice(0, place).reverse()].filter((other) => !other.matches(".leaving"));
  }

  // Writes. What is sent is fixed at the moment of the key or click, from the card as the owner saw it then.

  function send(url, values) {
    afterWrites(() => {
      const source = byId("board-sender");
      // A failure is reported by pages.js.
      if (source) htmx.ajax("POST", url, { source, target: "#main", values }).catch(() => {});
    });
  }

  // The answer is asked to show the focused card even if it sinks out of sight, or a second key would hit another.
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.target.id !== "main" || detail.verb !== "post" || !byId("board")) return;
    const query = new URLSearchParams(location.search);
    const card = (cardOf(document.activeElement) ?? byId("blockers-dialog"))?.dataset.number;
    if (card) query.set("card", card);
    detail.formData.set("next", `${location.pathname}?${query}`);
  });

  function act(card, action) {
    send(card.dataset.change, { do: action, seen: card.dataset.seen });
    if (!CLOSING.includes(action) || columnOf(card)?.dataset.column === "closed" || !card.isConnected) return;
    // The focus goes on at once, so that the next key means the same card however slow the answer is.
    const [neighbour] = neighboursOf(card);
    if (neighbour && card.contains(document.activeElement)) focusOn(neighbour);
    card.classList.add("leaving");
    leaving.add(card.id);
    afterWrites(() => {
      leaving.delete(card.id);
      byId(card.id)?.classList.remove("leaving");
    });
  }

  document.addEventListener("held-dropped", () => {
    for (const id of leaving) byId(id)?.classList.remove("leaving");
    leaving.clear();
  });

  // This listens on the window so as to come before pages.js, which would press the button of a card drawn later.
  window.addEventListener(
    "click",
    (event) => {
      const control = event.target.closest(".board button, [data-blockers], #blockers-dialog .blockers button");
      if (!control || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      // By the second half of a double click, another card may lie under the pointer.
      if (event.detail > 1) return;
      const card = cardOf(control);
      if (card && !card.contains(document.activeElement)) card.focus({ preventScroll: true });
      control.closest("details")?.removeAttribute("open");
      if (control.matches("[data-blockers]")) return openBlockers(card);
      if (card && control.name === "do") {
        focusOn(card);
        return act(card, control.value);
      }
      send(control.form.getAttribute("action"), Object.fromEntries(new FormData(control.form, control)));
      control.closest("dialog")?.close();
    },
    true,
  );

  // Keys.

  function step(card, [across, down]) {
    const columns = [...document.querySelectorAll("[data-column]")];
    if (!card) {
      const [first] = [columnOf(document.activeElement) ?? document.querySelector("[data-column]:target"), ...columns].filter(Boolean).flatMap(cardsIn);
      return first && focusOn(first);
    }
    const all = [...columnOf(card).querySelectorAll(".card")];
    const place = all.indexOf(card);
    if (down) {
      const further = down > 0 ? all.slice(place + 1) : all.slice(0, place).reverse();
      const next = further.find((other) => !other.matches(".leaving"));
      return next ? focusOn(next) : columnOf(card).querySelector(down > 0 ? ".column-pager a:last-of-type:not([rel=prev])" : "[rel=prev]")?.focus();
    }
    const here = columns.indexOf(columnOf(card));
    const beside = across > 0 ? columns.slice(here + 1) : columns.slice(0, here).reverse();
    const cards = beside.map(cardsIn).find((found) => found.length);
    if (cards) focusOn(cards[Math.min(place, cards.length - 1)]);
  }

  document.addEventListener("keydown", (event) => {
    usesKeys = true;
    if (!byId("board") || !isShortcut(event) || event.target.closest("dialog")) return;
    const focused = cardOf(document.activeElement);
    if (event.key === "Escape" && focused) {
      focusOn(focused);
      focused.querySelector("details")?.removeAttribute("open");
    } else if (event.key in STEPS && (focused || !event.key.startsWith("Arrow"))) {
      event.preventDefault();
      replaced = null;
      step(focused, STEPS[event.key]);
    } else if (focused?.dataset.change && !event.repeat) {
      const card = replaced && performance.now() < replaced.until ? replaced.card : focused;
      if (event.key in ACTIONS) act(card, ACTIONS[event.key]);
      else if (event.key === "f") send(card.dataset.release, { claim: card.dataset.claim });
      else if (event.key === "b") openBlockers(card);
      else return;
      event.preventDefault();
    }
  });

  // The blockers' dialog lies outside <main>, so that no answer or poll can close it or empty its box.

  function openBlockers(card) {
    const link = card.querySelector("[data-blockers]");
    if (!link) return;
    byId("blockers-dialog")?.remove();
    const dialog = document.body.appendChild(byId("blockers-template").content.firstElementChild.cloneNode(true));
    const form = dialog.querySelector("form");
    dialog.dataset.number = dialog.querySelector("[data-number]").textContent = card.dataset.number;
    dialog.querySelector("[data-summary]").textContent = card.querySelector(".title").textContent;
    dialog.querySelector("[data-shuts]").addEventListener("click", () => dialog.close());
    // Left to itself, the search box would take the first Escape to empty itself.
    dialog.addEventListener("keydown", (event) => event.key === "Escape" && dialog.close());
    dialog.addEventListener("close", () => {
      dialog.remove();
      if (byId(card.id) && !cardOf(document.activeElement)) focusOn(byId(card.id));
    });
    form.setAttribute("hx-get", link.getAttribute("href"));
    htmx.process(dialog);
    if (card.isConnected) focusOn(card);
    // It opens before its list is there, or the first letters of a search would be taken for the board's keys.
    dialog.showModal();
    form.q.focus();
    htmx.trigger(form, "submit");
  }

  // Dragging.

  function markDrop(column) {
    for (const each of document.querySelectorAll("[data-column]")) each.classList.toggle("drop", each === column);
  }

  function endDrag() {
    dragged = null;
    isPointerDown = false;
    markDrop(null);
  }

  document.addEventListener("dragstart", (event) => {
    const card = cardOf(event.target);
    if (!card?.dataset.change) return;
    dragged = { card, from: columnOf(card).dataset.column };
    event.dataTransfer.effectAllowed = "move";
    event.dataTransfer.setData("text/plain", `todo #${card.dataset.number}`);
  });

  for (const name of ["dragenter", "dragover"]) {
    document.addEventListener(name, (event) => {
      const column = columnOf(event.target);
      const takesIt = dragged && column && column.dataset.column !== dragged.from;
      markDrop(takesIt ? column : null);
      if (takesIt) event.preventDefault();
    });
  }

  document.addEventListener("drop", (event) => {
    const column = columnOf(event.target);
    if (!dragged || !column) return;
    event.preventDefault();
    act(dragged.card, DROPS[column.dataset.column]);
    endDrag();
  });

  document.addEventListener("dragend", endDrag);
  document.addEventListener("pointerdown", () => {
    [usesKeys, isPointerDown, replaced] = [false, true, null];
    dragged = null;
  });
  for (const name of ["pointerup", "pointercancel", "contextmenu"]) document.addEventListener(name, () => (isPointerDown = false));

  // Whenever the board is drawn anew, the focus and the open menus stay with their cards.

  let place = null;
  // The focused card as it was before a poll changed it. A key that comes too soon after was meant for that one.
  let replaced = null;

  const lastChanged = () => [...document.querySelectorAll(".board .card")].sort((a, b) => b.dataset.seen - a.dataset.seen)[0];
  const isPoll = ({ target }) => target.id === "board";
  const mustHoldStill = () => isWriting || isPointerDown || dragged !== null;

  document.addEventListener("htmx:beforeRequest", (event) => {
    if (isPoll(event.detail) && mustHoldStill()) event.preventDefault();
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!["board", "main"].includes(detail.target.id) || !byId("board")) return;
    if (isPoll(detail) && (mustHoldStill() || !detail.target.isConnected)) detail.shouldSwap = false;
    if (!detail.shouldSwap) return;
    const card = cardOf(document.activeElement);
    place = {
      card,
      wasPolled: isPoll(detail),
      wasUndo: detail.pathInfo.requestPath.endsWith("/undo/"),
      newest: Number(lastChanged()?.dataset.seen ?? 0),
      focused: document.activeElement.id,
      column: columnOf(card)?.dataset.column,
      neighbours: card ? neighboursOf(card).map((other) => other.id) : [],
      menus: [...document.querySelectorAll(".board details[open]")].map((menu) => menu.id),
    };
  });

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (!place || !["board", "main"].includes(target.id)) return;
    const { card, wasPolled, wasUndo, newest, focused, column, neighbours, menus } = place;
    place = null;
    for (const id of menus) byId(id)?.setAttribute("open", "");
    for (const id of leaving) byId(id)?.classList.add("leaving");
    if (!card) return;
    // After an undo, the next key is meant for the card that came back.
    if (wasUndo && Number(lastChanged()?.dataset.seen) > newest) return focusOn(lastChanged());
    const successor = [card.id, ...neighbours].map(byId).find(Boolean);
    if (successor?.id === card.id) byId(focused)?.focus({ preventScroll: true });
    if (!successor) byId(`heading-${column}`)?.focus({ preventScroll: true });
    else if (!successor.contains(document.activeElement)) focusOn(successor, { scroll: false });
    if (usesKeys && !wasPolled) successor?.scrollIntoView({ block: "nearest" });
    const hasChanged = successor?.id !== card.id || successor.dataset.seen !== card.dataset.seen;
    if (wasPolled && hasChanged) replaced = { card, until: performance.now() + TIME_TO_NOTICE_MS };
  });
})();
