// Sends one action at a time, and never lets one gesture act twice.
const SETTLING_MS = 700; // As in base.css. Longer than a double click.
const GIVE_UP_MS = 15_000;
const SHORTEST_NOTE_MS = 10_000;
const byId = (id) => (id ? document.getElementById(id) : null);
const draftKey = (field) => `draft ${location.pathname} ${field.id}`;

let sending = null; // The control whose form is on its way.
let waiting = []; // What the reader did meanwhile.

export const isTyping = () =>
  document.activeElement.matches("input:not([type=checkbox]), select, textarea");

// Does it now, or after the form that is on its way if that alone has changed the ticket.
export function inTurn(action) {
  if (sending) waiting.push(action);
  else action();
}

// Buttons take no click for a moment, since the pointer may still be where another one was.
export function settle() {
  document.body.classList.remove("just-changed");
  document.body.getAnimations({ subtree: true }); // Ends the last ones, so that they start anew.
  document.body.classList.add("just-changed");
}

// The key that led here from another page must not act here too, if it was pressed twice.
export function isEcho(key) {
  const arrived = performance.getEntriesByType("navigation")[0].domContentLoadedEventStart;
  return key === keyThatLedHere && performance.now() - arrived < SETTLING_MS;
}
const keyThatLedHere = sessionStorage.getItem("acting key");
sessionStorage.removeItem("acting key");

export async function fetchPage(url, options) {
  const reply = await fetch(url, options);
  if (new URL(reply.url).pathname === "/login") {
    location.assign(options ? reply.url : location.href);
    return new Promise(() => {});
  }
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

function alertOf(text) {
  const toast = document.createElement("p");
  Object.assign(toast, { className: "toast alert", textContent: text });
  byId("note").replaceChildren(toast);
}

// Shows the fresh page in place of this one, and keeps the reader's place in it.
function show(fresh) {
  const [focused, current] = [document.activeElement.id, document.querySelector(".current")?.id];
  const [scrolled, folds] = [byId("report")?.scrollTop, document.querySelectorAll("details[id]")];
  const position = scrollY;
  byId("main").replaceChildren(...fresh.getElementById("main").childNodes);
  if (fresh.querySelector(".toast")) {
    byId("note").replaceChildren(fresh.querySelector(".toast"));
    watchNote();
  }
  for (const { id, open } of folds) byId(id)?.toggleAttribute("open", open);
  if (byId(current)) {
    document.querySelector(".current")?.classList.remove("current");
    byId(current).classList.add("current");
  }
  byId("report")?.scrollTo(0, scrolled);
  scrollTo(0, position);
  prepare();
  byId(focused)?.focus({ preventScroll: true });
}

async function sendInPlace(form, control) {
  const body = new URLSearchParams(new FormData(form, control));
  const signal = AbortSignal.timeout(GIVE_UP_MS);
  const fresh = await fetchPage(form.action, { method: "POST", body, signal }).catch(() => null);
  if (!fresh?.querySelector(".toast")) {
    const unknown = "The server did not answer. Reload the page to see whether that was done.";
    // After a login in another tab, only a fresh page has forms that work.
    const again = fresh && (await fetchPage(location.href).catch(() => null));
    if (again?.getElementById("main")) show(again);
    alertOf(fresh?.querySelector("[role=alert]")?.textContent ?? unknown);
    return false;
  }
  if (!fresh.querySelector(".toast.alert")) {
    for (const field of form.querySelectorAll("[data-draft]")) {
      sessionStorage.removeItem(draftKey(field));
      field.closest("details")?.removeAttribute("open");
      field.blur();
    }
  }
  const follows = fresh.querySelector("[data-follows]") !== null;
  show(fresh);
  if (follows && control.ariaPressed) document.body.classList.remove("just-changed");
  else settle();
  return follows;
}

function finish(follows) {
  const next = follows ? waiting : [];
  [sending, waiting] = [null, []];
  document.body.ariaBusy = null;
  next.forEach(inTurn);
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: control } = event;
  if (form.getAttribute("method") !== "post") return;
  const draft = byId("comment-text");
  if (sending) {
    event.preventDefault();
    if (control.id !== sending.id) inTurn(() => byId(control.id)?.click());
  } else if (control.id.startsWith("approve") && draft && draft.value !== draft.defaultValue) {
    event.preventDefault();
    alertOf("Your edit of the comment is not saved. Save it, or reset it, and then approve.");
    byId("editor").open = true;
  } else {
    [sending, document.body.ariaBusy] = [control, "true"];
    if ("stays" in form.dataset) {
      event.preventDefault();
      finish(await sendInPlace(form, control));
    } else {
      if (form.action.endsWith("/logout")) sessionStorage.clear();
      sessionStorage.setItem("acting key", control.dataset.key ?? "");
      setTimeout(finish, GIVE_UP_MS, false);
    }
  }
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && (event.target.closest("button") || event.target.matches("dialog"))) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

// What is typed outlasts a refusal, and a session that has ended.
document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-draft]")) sessionStorage.setItem(draftKey(target), target.value);
});
document.addEventListener("reset", ({ target }) => {
  for (const field of target.querySelectorAll("[data-draft]")) {
    sessionStorage.removeItem(draftKey(field));
    field.closest("details")?.removeAttribute("open");
  }
});

function watchNote() {
  const toast = document.querySelector(".toast");
  if (!toast) return;
  const [dismiss, countdown] = ["dismiss", "countdown"].map((n) => toast.querySelector(`[data-${n}]`));
  const wait = 1000 * (countdown?.dataset.countdown ?? 0);
  const began = performance.now();
  Object.assign(dismiss, { hidden: false, onclick: () => toast.remove() });
  const timer = setInterval(() => {
    const spent = performance.now() - began;
    if (countdown) countdown.firstElementChild.textContent = Math.ceil((wait - spent) / 1000);
    if (spent >= wait) countdown?.remove();
    const stays = toast.matches(".alert, :hover, :focus-within");
    if (spent > Math.max(wait, SHORTEST_NOTE_MS) && !stays) toast.remove();
    if (!toast.isConnected) clearInterval(timer);
  }, 250);
}

async function followPosting(sign, wait) {
  await new Promise((resolve) => setTimeout(resolve, wait));
  const reply = await fetch(sign.dataset.working).catch(() => null);
  const isOver = reply?.ok && !(await reply.json()).is_working;
  const fresh = isOver && (await fetchPage(location.href).catch(() => null));
  if (!sign.isConnected || reply?.status === 401) return;
  if (fresh && !sending && !isTyping() && !document.querySelector("dialog[open]")) {
    show(fresh);
    settle();
  } else {
    followPosting(sign, Math.min(wait * 1.3, 10_000));
  }
}

function prepare() {
  for (const field of document.querySelectorAll("[data-draft]")) {
    const draft = sessionStorage.getItem(draftKey(field));
    if (draft === null) continue;
    field.value = draft;
    field.closest("details")?.setAttribute("open", "");
  }
  const sign = document.querySelector("[data-working]");
  if (sign) followPosting(sign, 500);
}

prepare();
watchNote();
