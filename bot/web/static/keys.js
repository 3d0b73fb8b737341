// Shortcuts, dialogs and small comforts. Every page also works without them, by links and forms.
import { fetchPage, inTurn, isEcho, isTyping, settle } from "./actions.js";

const SWITCHED_OFF = "mandelbot-no-shortcuts";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const currentRow = () => document.querySelector(".current");

function move(by, dialog) {
  const rows = dialog ? all("[data-preview]", dialog) : all("[data-row]");
  const from = dialog ? dialog.querySelector("[aria-current]") : currentRow();
  const row = rows[Math.max(rows.indexOf(from) + by, 0)];
  (row?.querySelector("[data-focus]") ?? row)?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
  if (dialog) row?.click();
}

// A key works the control that names it: in the open dialog, or else in the current row or the page.
function controlFor(key, dialog) {
  return all(`[data-key="${CSS.escape(key)}"]`, dialog ?? document).find(
    (control) => control.checkVisibility() && !control.closest("[data-row]:not(.current)"),
  );
}

function press(key) {
  if (isTyping()) return; // It waited its turn, and was meant for the field that has opened since.
  const dialog = document.querySelector("dialog[open]");
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1, dialog);
  const control = controlFor(key, dialog);
  if (control?.matches("input:not([type=checkbox])")) control.select();
  if (!control?.matches("[type=checkbox]")) control?.focus();
  control?.click();
  if (control?.matches("summary")) control.parentElement.querySelector("[open] textarea")?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (isTyping() && key === "Escape") target.blur();
  // A key that is held down, or that bounces, would approve ticket after ticket.
  if (event.repeat && key === "Enter" && target.matches("button")) event.preventDefault();
  // Some keyboards need AltGr for "[" and "]", and report it as Ctrl and Alt.
  const isChord = event.metaKey || event.ctrlKey !== event.altKey;
  if (isTyping() || isChord || key.length > 1 || localStorage.getItem(SWITCHED_OFF)) return;
  if ((event.repeat && key !== "j" && key !== "k") || isEcho(key)) return;
  if (controlFor(key, document.querySelector("dialog[open]"))) event.preventDefault();
  inTurn(() => press(key));
});

document.addEventListener("focusin", ({ target }) => {
  const row = target.closest("[data-row]");
  if (row) currentRow()?.classList.remove("current");
  row?.classList.add("current");
});
addEventListener("load", () => document.querySelector(":target [data-focus]")?.focus());

// The old preview goes at once, so that nobody approves it for the new.
async function preview(link) {
  for (const each of all("[data-preview]")) each.ariaCurrent = each === link ? "true" : null;
  const pane = document.getElementById("preview");
  Object.assign(pane, { className: "body soft", textContent: "Planning…" });
  const fresh = await fetchPage(link.href).catch(() => null);
  if (!link.ariaCurrent) return;
  const part = fresh?.getElementById("preview");
  if (part) document.getElementById("preview").replaceWith(part);
  else pane.textContent = fresh?.querySelector("[role=alert]")?.textContent ?? "That failed.";
  part?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const [opener, link] = [target.closest("[commandfor]"), target.closest("[data-preview]")];
  if (opener && !opener.commandForElement) {
    document.getElementById(opener.getAttribute("commandfor")).showModal();
  } else if (target.matches("dialog")) {
    target.close(); // Only its backdrop can be clicked.
    settle();
  } else if (link) {
    event.preventDefault();
    preview(link);
  } else if (target.matches("[data-selects-all]")) {
    for (const box of all("[form=batch]")) box.checked = target.checked;
  }
});
document.querySelector("[data-selects-all]")?.parentElement.removeAttribute("hidden");

const shortcuts = document.getElementById("shortcuts");
if (shortcuts) {
  shortcuts.checked = !localStorage.getItem(SWITCHED_OFF);
  shortcuts.addEventListener("change", () => {
    if (shortcuts.checked) localStorage.removeItem(SWITCHED_OFF);
    else localStorage.setItem(SWITCHED_OFF, "yes");
  });
}
