// Small comforts on top of pages that work without them: searching as you type, an inbox that
// updates by itself, and copy buttons. The server renders everything; this only swaps regions.

const TYPING_PAUSE_MS = 120;
const REFRESH_MS = 3000;
/** The fields of a selection that say which actions are in view. */
const VIEW = ["q", "effect", "only"];
const TOKEN = "input[name=form_token]";

/**
 * Replaces each of the page's regions with its namesake in a reply.
 * @param {Response} reply
 * @param {string} [only] The id of the one region to replace.
 */
async function swap(reply, only) {
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok || !fresh.querySelector("[data-region]")) throw new Error("not the same page");
  const focused = document.activeElement;
  for (const region of document.querySelectorAll(only ? `#${only}` : "[data-region]")) {
    const twin = fresh.getElementById(region.id);
    // What has been ticked does not show in the markup.
    const isSame = twin?.innerHTML === region.innerHTML && !region.querySelector("input");
    if (twin && !isSame) region.replaceChildren(...twin.childNodes);
  }
  if (focused?.id && !focused.isConnected) {
    document.getElementById(focused.id)?.focus({ preventScroll: true });
  }
  // With its old token, a form that is sent as it was before would count as a repeat.
  const token = fresh.querySelector(TOKEN)?.getAttribute("value");
  if (token) for (const field of document.querySelectorAll(TOKEN)) field.setAttribute("value", token);
  document.title = fresh.title;
}

/**
 * Puts a selection's search in the address and its draft in the history, for reloading and Back.
 * @param {HTMLFormElement} form
 */
function remember(form) {
  const fields = new FormData(form);
  const view = VIEW.map((name) => [name, String(fields.get(name) ?? "")]).filter(([, it]) => it);
  history.replaceState({ draft: fields.get("draft") }, "", `?${new URLSearchParams(view)}`);
}

/**
 * Sends a form without leaving the page.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {string} [only]
 */
async function send(form, button, only) {
  const sent = [...new FormData(form, button?.isConnected ? button : null)];
  const fields = new URLSearchParams(sent.map(([name, value]) => [name, String(value)]));
  if (form.method === "get") {
    const url = `${location.pathname}?${new URLSearchParams([...fields].filter(([, it]) => it))}`;
    await swap(await fetch(url));
    history.replaceState(null, "", url);
    return;
  }
  // A tick on a row that is about to be replaced would be lost.
  const rows = only ? null : document.getElementById("results");
  rows?.setAttribute("inert", "");
  try {
    await swap(await fetch(location.pathname, { method: "POST", body: fields }), only);
  } finally {
    rows?.removeAttribute("inert");
  }
  remember(form);
  if (button?.matches("[name=page]")) form.scrollIntoView();
  if (button?.id) document.getElementById(button.id)?.focus({ preventScroll: true });
}

/**
 * Each request waits for the one before, whose reply may hold the state that it must send.
 * @param {HTMLFormElement} form
 */
function enliven(form) {
  let last = Promise.resolve();
  let pause = 0;
  /** @type {(button: HTMLElement | null, only?: string) => void} */
  const enqueue = (button, only) => {
    // Whatever went wrong, the browser's own submission will show it.
    last = last.then(() => send(form, button, only)).catch(() => form.submit());
  };

  form.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    if (target.dataset.updates) return enqueue(null, target.dataset.updates);
    clearTimeout(pause);
    pause = setTimeout(() => enqueue(null), target.matches(".search") ? TYPING_PAUSE_MS : 0);
  });
  form.addEventListener("submit", (event) => {
    if (form.method !== "get" && !event.submitter?.hasAttribute("data-live")) return;
    event.preventDefault();
    enqueue(event.submitter);
  });

  // After a reload, or the Back button, the selection is as it was left.
  const draft = form.querySelector("input[name=draft]");
  if (!(draft instanceof HTMLInputElement)) return;
  if (history.state?.draft) {
    draft.value = history.state.draft;
    form.querySelector("#results")?.replaceChildren();
    enqueue(null);
  } else {
    remember(form);
  }
}

/** @param {"updating" | "signed-out" | "unreachable"} state */
function showState(state) {
  for (const id of ["updating", "signed-out", "unreachable"]) {
    document.getElementById(id)?.toggleAttribute("hidden", id !== state);
  }
}

/** Goes on after a failure, since the server may return, or the person sign in from another tab. */
async function refresh() {
  try {
    const reply = await fetch(location.href);
    if (reply.status !== 401) await swap(reply);
    showState(reply.ok ? "updating" : "signed-out");
  } catch {
    showState("unreachable");
  }
  setTimeout(refresh, REFRESH_MS);
}

/**
 * Keeps a box that ticks all of its form's boxes of one name in step with them.
 * @param {HTMLInputElement} all
 */
function tickTogether(all) {
  const boxes = [...(all.form?.querySelectorAll("input") ?? [])].filter((it) => it.name === all.dataset.ticks);
  all.form?.addEventListener("change", ({ target }) => {
    if (target === all) for (const box of boxes) box.checked = all.checked;
    all.checked = boxes.every((box) => box.checked);
    all.indeterminate = !all.checked && boxes.some((box) => box.checked);
  });
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = button.previousElementSibling;
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // There is no clipboard on a plain HTTP origin.
    getSelection()?.selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/** @param {Element | null} keep */
function closeMenus(keep) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(keep)) menu.removeAttribute("open");
  }
}

for (const form of document.forms) if (form.hasAttribute("data-live")) enliven(form);
// A step that a form led to takes its place in the history as a plain visit to the selection, so
// that Back does not ask to send that form again.
const step = document.querySelector("[data-step] input[name=draft]");
if (step) history.replaceState({ draft: step.getAttribute("value") }, "", location.pathname);
if (document.querySelector("[data-refresh]")) {
  showState("updating");
  setTimeout(refresh, REFRESH_MS);
}
for (const box of document.querySelectorAll("input")) if (box.dataset.ticks) tickTogether(box);

document.addEventListener("click", (event) => {
  const { target } = event;
  if (!(target instanceof HTMLElement)) return;
  // The second half of a double click can land on a button of the page that the first half opened.
  if (event.detail > 1 && target.matches("form button:not([data-live])")) event.preventDefault();
  closeMenus(target);
  if (target.hasAttribute("data-copy")) void copy(target);
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") closeMenus(null);
});
