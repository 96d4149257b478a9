// The page side of MCP Apps. All that an app wrote goes in as text, never as markup.
"use strict";

const KIND = document.documentElement.dataset.kind;
const TOOL = `resolve_${KIND}_card`;
const INPUT_WAIT_MS = 1500;
const RECORD_LABELS = { keep: "Keep", remove: "Remove", restore: "Bring back" };

const awaited = new Map();
const codes = {};
let lastId = 0;
let scope = null;
let lastLoad = 0;

const post = (message) => window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const request = (method, params) =>
  new Promise((resolve, reject) => {
    awaited.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });

window.addEventListener("message", ({ source, data }) => {
  if (source !== window.parent || data?.jsonrpc !== "2.0") return;
  if (!data.method) {
    const waiter = awaited.get(data.id);
    awaited.delete(data.id);
    if (data.error) waiter?.reject(new Error(data.error.message));
    else waiter?.resolve(data.result);
  } else if (data.method === "ui/notifications/tool-input") {
    const { project, item_id } = data.params?.arguments ?? {};
    load({ project, item_id });
  } else if (data.method === "ui/notifications/host-context-changed") {
    setTheme(data.params);
  } else if (data.id !== undefined) {
    const isKnown = data.method === "ui/resource-teardown" || data.method === "ping";
    post(isKnown ? { id: data.id, result: {} } : { id: data.id, error: { code: -32601, message: "Method not found" } });
  }
});

function setTheme(context) {
  if (context?.theme) document.documentElement.dataset.theme = context.theme;
}

async function callTool(args) {
  const result = await request("tools/call", { name: TOOL, arguments: args });
  if (result.isError) {
    const refusal = JSON.parse(result.content[0].text);
    throw Object.assign(new Error(refusal.message), { code: refusal.error });
  }
  Object.assign(codes, result._meta?.["flowstate/taps"]);
  return result.structuredContent;
}

// The page fetches its own cards: some hosts pass it no result, or only the text of one.
async function load(newScope) {
  scope = newScope;
  const thisLoad = ++lastLoad;
  const status = document.getElementById("status");
  try {
    const { cards, more } = await callTool({ ...newScope, fetch: true });
    if (thisLoad !== lastLoad) return;
    document.getElementById("cards").replaceChildren(...cards.map((card) => draw(card)));
    status.textContent = cards.length ? "" : "Nothing waits for you.";
    if (more) status.append(`${more} more ${more > 1 ? "wait" : "waits"}. `, button("Refresh", () => load(scope), "link"));
  } catch (error) {
    status.replaceChildren(`${error.message} `, button("Try again", () => load(scope), "link"));
  }
}

async function tap(article, card, args) {
  const which = { project: `#${card.project_id}`, item_id: card.item_id };
  const send = async () => (await callTool({ ...which, ...args, tap: codes[card.item_id] })).cards[0];
  const content = (version) => JSON.stringify({ ...version, link: "", review_url: "" });
  let now = card;
  let problem = "";
  for (const control of article.querySelectorAll("button")) control.disabled = true;
  try {
    now = await send();
  } catch (error) {
    problem = error.message;
    try {
      now = (await callTool({ ...which, fetch: true })).cards[0];
      // A code that has only run out costs no second tap, as long as the card still says what the user read.
      if (error.code === "not_a_card_tap" && content(now) === content(card)) {
        now = await send();
        problem = "";
      }
    } catch {
      // The first failure is the one to show, and the buttons come back for another try.
    }
  }
  const drawn = draw(now, problem, problem ? args.reject_reason : "");
  article.replaceWith(drawn);
  drawn.focus();
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  if (tag === "p" || tag === "h2") made.dir = "auto";
  made.append(...children.filter(Boolean));
  return made;
}

function button(label, onClick, className = "") {
  // The second half of a double click could land on a button that the first half has moved there.
  const onclick = (event) => {
    if (event.detail <= 1) onClick();
  };
  return Object.assign(element("button", className, label), { type: "button", onclick });
}

function draw(card, problem = "", typed = "") {
  const article = Object.assign(element("article", ""), { tabIndex: -1 });
  const act = (args) => () => tap(article, card, args);
  const link = card.link || card.review_url;
  article.append(
    ...[
      ...(KIND === "conflict" ? conflictParts(card, act) : reviewParts(card, act, typed)),
      card.detail && element("p", card.resolved ? "outcome" : "problem", card.detail),
      card.locked_note && element("p", "muted", card.locked_note),
      problem && problem !== card.detail && Object.assign(element("p", "problem", problem), { role: "alert" }),
      link && (card.locked_note || card.is_shortened) && button("Open the review page", () => request("ui/open-link", { url: link }), "link"),
    ].filter(Boolean),
  );
  return article;
}

function conflictParts(card, act) {
  const side = ({ mark, name, who, when, claim, evidence }) =>
    element(
      "div",
      "",
      element("p", "muted", `${mark} · ${name} · ${who} · ${when}`),
      element("p", "", claim),
      ...evidence.map(({ label, excerpt }) => element("pre", "", `${label}\n${excerpt}`.trim())),
    );
  const choices = [
    button("Keep A", act({ keep: "a" }), "primary"),
    button("Keep B", act({ keep: "b" }), "primary"),
    button("Keep both", act({ keep: "both" })),
  ];
  return [
    element("p", "muted", `#${card.item_id} · ${card.project}`),
    element("h2", "", card.headline),
    element("div", "sides", ...card.sides.map(side)),
    card.decide_here && element("div", "buttons", ...choices),
  ];
}

function reviewParts(card, act, typed) {
  const record = ({ record, text, state, verbs }) =>
    element(
      "div",
      "record",
      element("p", "", `${text || record} `, element("span", "muted", `${record}, ${state}`)),
      ...(card.decide_here ? verbs : []).map((verb) => {
        const made = button(RECORD_LABELS[verb], act({ decision: `${verb}_record`, record }));
        return Object.assign(made, { ariaLabel: `${RECORD_LABELS[verb]} ${record}` });
      }),
    );
  const choices = element("div", "buttons");
  const askWhy = () => {
    const reason = Object.assign(element("input", ""), { placeholder: "Reason (optional)", ariaLabel: "Reason" });
    reason.value = typed;
    const reject = () => act({ decision: "reject", reject_reason: reason.value })();
    choices.replaceChildren(reason, button(card.reject_label, reject, "primary"), button("Back", offer));
    reason.focus();
  };
  const offer = () =>
    choices.replaceChildren(
      button(card.approve_label, act({ decision: "approve" }), "primary"),
      button(card.reject_label, card.records ? act({ decision: "reject" }) : askWhy),
    );
  if (typed) askWhy();
  else offer();
  return [
    element("p", "muted", `#${card.item_id} · ${card.kind_label} · ${card.project} · ${card.who} · ${card.when}`),
    element("h2", "", card.text),
    card.details && element("p", "", card.details),
    ...(card.records ?? []).map(record),
    card.is_shortened && element("p", "muted", "There is more to it than fits here."),
    !card.resolved && element("p", "muted", card.does),
    card.decide_here && choices,
  ];
}

new ResizeObserver(() => {
  const { width, height } = document.body.getBoundingClientRect();
  if (scope) post({ method: "ui/notifications/size-changed", params: { width: Math.ceil(width), height: Math.ceil(height) } });
}).observe(document.body);

request("ui/initialize", {
  appInfo: { name: `flowstate-${KIND}-card`, version: "1" },
  appCapabilities: {},
  protocolVersion: "2026-01-26",
}).then((host) => {
  setTheme(host.hostContext);
  post({ method: "ui/notifications/initialized" });
  setTimeout(() => {
    if (!scope) load({}); // Some hosts send no input either.
  }, INPUT_WAIT_MS);
});
