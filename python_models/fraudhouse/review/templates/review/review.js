// Keys, tick boxes and a queue that keeps itself fresh. Every page also works without this.
"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const REFRESH_MS = 3000;
const TYPING = "textarea, select, input:not([type=checkbox])";

const useKeys = document.getElementById("use-keys");
if (useKeys) {
  useKeys.checked = localStorage.getItem("keys") !== "off";
  useKeys.onchange = () => localStorage.setItem("keys", useKeys.checked ? "on" : "off");
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches(TYPING)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (!useKeys?.checked) return;
  const key = event.key.toLowerCase();
  if (key === "j" || key === "k") return step(key === "j" ? 1 : -1);
  const control = all("[data-key]").find((each) => each.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  // A key that is held down must not judge the next case too.
  if (event.repeat) return;
  control.matches(TYPING) ? control.focus() : control.click();
});

function step(by) {
  const rows = all("[data-row]");
  const at = rows.findIndex((row) => row.closest("tr").contains(document.activeElement));
  rows[Math.max(0, Math.min(at + by, rows.length - 1))]?.focus();
}

// The table under a chart has the same links, so Tab need not visit each dot.
all(".plot a").forEach((dot) => dot.setAttribute("tabindex", "-1"));

// One form at a time: a second key, pressed before the next case shows, does nothing.
let isSending = false;
document.addEventListener("submit", (event) => {
  if (isSending || event.submitter?.hidden) return event.preventDefault();
  isSending = true;
  event.submitter?.setAttribute("aria-busy", "true");
  setTimeout(doneSending, 20000);
});
addEventListener("pageshow", doneSending);
function doneSending() {
  isSending = false;
  all("[aria-busy]").forEach((button) => button.removeAttribute("aria-busy"));
}

const covers = document.getElementById("covers");
const burst = document.getElementById("burst");
function countTicks() {
  const own = Number(covers.dataset.own);
  const ticked = all("[name=covers]:checked").length;
  const count = own + ticked;
  if (ticked) covers.textContent = `It covers ${count} payment${count === 1 ? "" : "s"}.`;
  else covers.textContent = own ? "It covers this payment." : "Tick the payments that it covers.";
  burst?.setAttribute("aria-pressed", all("[data-burst]").every((box) => box.checked));
  if (!own) all(".choices button").forEach((button) => (button.disabled = !ticked));
}
if (covers) {
  countTicks();
  document.addEventListener("change", countTicks);
  burst?.addEventListener("click", () => {
    const tick = burst.getAttribute("aria-pressed") !== "true";
    all("[data-burst]").forEach((box) => (box.checked = tick));
    countTicks();
  });
}

async function refresh() {
  const offline = document.getElementById("offline");
  try {
    if (document.hidden || isSending) return;
    const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
    if (response.redirected) return location.reload();
    offline.hidden = response.ok;
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of all("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (fresh.innerHTML === part.innerHTML) continue;
      const focused = part.contains(document.activeElement) && document.activeElement.href;
      part.replaceChildren(...fresh.childNodes);
      [...part.querySelectorAll("a")].find((a) => a.href === focused)?.focus({ preventScroll: true });
    }
  } catch {
    offline.hidden = false;
  } finally {
    setTimeout(refresh, REFRESH_MS);
  }
}
if (all("[data-live]").length) setTimeout(refresh, REFRESH_MS);
