// Keys, the search box, and answering without a page load. The form works without any of it.
"use strict";

const find = (selector) => document.querySelector(selector);
let sending = false;
let refreshing = false;

async function load(address, options) {
  const response = await fetch(address, { ...options, headers: { accept: "text/html", "x-fragment": "1" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, status: response.status };
}

function complain(message) {
  find("#trouble").textContent = message;
  find("#trouble").hidden = !message;
}

document.addEventListener("submit", async (event) => {
  if (!event.target.matches(".task")) return;
  event.preventDefault();
  // A key that comes before the next ticket is shown was not meant for that ticket.
  if (sending) return;
  sending = true;
  event.submitter.classList.add("chosen");
  const wasSearching = document.activeElement === find("#search");
  try {
    const body = new URLSearchParams(new FormData(event.target, event.submitter));
    const { page, status } = await load(event.target.action, { method: "POST", body });
    if (status === 401) return location.reload();
    if (status !== 200) return complain(`Not saved. ${page.querySelector("[role=alert]")?.textContent ?? ""}`);
    complain("");
    event.target.replaceWith(page.querySelector(".task"));
    refreshProgress();
    scrollTo(0, 0);
    (find(wasSearching ? "#search" : "[autofocus]") ?? find(".ticket"))?.focus({ preventScroll: true });
  } catch {
    complain("Not saved: the server cannot be reached. Your earlier answers are safe. Try again.");
  } finally {
    sending = false;
    event.submitter.classList.remove("chosen");
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const search = find("#search");
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const press = (button) => {
    event.preventDefault();
    if (!event.repeat) button?.click();
  };
  if (event.target === search) {
    if (key === "Enter") return press(search.value.trim() ? find(".answers .first") : null);
    if (key === "Escape" && !search.value) return find(".ticket").focus();
    if (search.value || !key.startsWith("Arrow")) return;
  } else if (key === "/" && search) {
    event.preventDefault();
    return search.focus();
  }
  const button = find(`[aria-keyshortcuts~="${CSS.escape(key)}"]:not([hidden])`);
  if (button) press(button);
});

// Names that match come before descriptions that do.
document.addEventListener("input", (event) => {
  if (event.target.id !== "search") return;
  const wanted = event.target.value.trim().toLowerCase();
  const rank = (button) => {
    const name = button.querySelector("b").textContent.toLowerCase();
    const all = button.querySelector("span").textContent.toLowerCase();
    const hasEveryWord = wanted.split(/\s+/).every((word) => all.includes(word));
    return [name === wanted, name.startsWith(wanted), name.includes(wanted), hasEveryWord, true].indexOf(true);
  };
  const buttons = [...document.querySelectorAll(".answers button")];
  buttons.sort((one, other) => rank(one) - rank(other) || one.dataset.place - other.dataset.place);
  for (const button of buttons) {
    button.hidden = rank(button) === 4;
    button.classList.toggle("first", Boolean(wanted) && button === buttons[0] && !button.hidden);
  }
  find(".answers").append(...buttons);
  find(".answers").scrollTop = 0;
});

// Apart from the next ticket, which must not wait for it. Refits end, and colleagues label, between one's own answers.
async function refreshProgress() {
  if (refreshing || document.hidden || find("aside").contains(document.activeElement)) return;
  refreshing = true;
  const { page } = await load(`/label/progress${new URL(find(".task").action).search}`).catch(() => ({}));
  const fresh = page?.querySelector("aside");
  if (fresh && !fresh.isEqualNode(find("aside"))) find("aside").replaceWith(fresh);
  refreshing = false;
}

setInterval(refreshProgress, 2000);
(find("[autofocus]") ?? find(".ticket"))?.focus({ preventScroll: true });
