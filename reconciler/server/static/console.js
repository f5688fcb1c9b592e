// Every page works without this. It keeps pages up to date, and adds a few conveniences.
"use strict";

const REFRESH_MS = 4000;
const PATIENCE_MS = 8000;
const { page: pageId, revision: firstRevision } = document.getElementById("standing").dataset;
const stale = document.getElementById("stale");

function sayStale(why) {
  stale.textContent = why && `This page is not up to date. ${why}.`;
  stale.hidden = !why;
}

function isEdited(field) {
  if (field.options) return field.selectedIndex !== (field.querySelector("[selected]")?.index ?? 0);
  return field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

// Replacing a part would lose what someone has typed or selected in it.
function isInUse(part) {
  const selection = getSelection();
  if (!selection.isCollapsed && part.contains(selection.anchorNode)) return true;
  return [...part.querySelectorAll("input, textarea, select")].some(isEdited);
}

// The focus goes only to the very same link or button: Enter must never press one that has taken its place.
function replace(part, next) {
  const identity = (control) => [control.tagName, control.getAttribute("href"), control.name, control.form?.getAttribute("action"),
    control.form && new URLSearchParams(new FormData(control.form)), control.matches("a") ? "" : control.textContent].join(" ");
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  part.replaceWith(next);
  if (focused) [...next.querySelectorAll("a, button, input, textarea, select")].find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden || firstRevision === "0") return; // An error page may know nothing of the fleet.
  const isLive = Boolean(document.querySelector("main [data-live]:not(#standing)"));
  try {
    const options = { redirect: "manual", headers: { "X-Refresh": pageId }, signal: AbortSignal.timeout(PATIENCE_MS) };
    const response = await fetch(isLive ? location.href : "/frame", options);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) return sayStale(fresh.querySelector("h1")?.textContent ?? "Reload it to sign in again");
    let why = "";
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (next && part.isEqualNode(next)) continue;
      if (isInUse(part)) why = "A part in which you have typed or selected something has changed";
      else if (next) replace(part, next);
      else part.remove();
    }
    const revision = document.getElementById("standing").dataset.revision;
    sayStale(isLive || revision === firstRevision ? why : "The fleet has changed, so reload it");
  } catch (error) {
    sayStale(error.name === "TimeoutError" ? "The network or the server is slow" : "The server is not answering");
  }
}

async function keepRefreshing() {
  await refresh();
  setTimeout(keepRefreshing, REFRESH_MS);
}

// A browser allows few connections to one server, so a hidden tab gives its stream up.
function follow(timeline) {
  const address = new URL(timeline.dataset.stream, location.href);
  let source = null;
  let ended = false;
  function connect() {
    if (document.hidden || ended) return source?.close();
    if (source && source.readyState !== EventSource.CLOSED) return;
    source = new EventSource(address);
    source.onmessage = (event) => {
      const step = JSON.parse(event.data);
      const atEnd = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 80;
      address.searchParams.set("after", event.lastEventId);
      timeline.insertAdjacentHTML("beforeend", step.html); // The server has escaped it, as on any page.
      if (atEnd) timeline.lastElementChild.scrollIntoView({ block: "end" });
      ended = step.kind === "end";
      if (ended) source.close();
      if (ended || step.kind === "approval") refresh();
    };
  }
  connect();
  document.addEventListener("visibilitychange", connect);
  setInterval(connect, REFRESH_MS);
}

document.querySelectorAll("[data-stream]").forEach(follow);
setTimeout(keepRefreshing, REFRESH_MS);
document.addEventListener("visibilitychange", refresh);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

// Going back brings the form back with what was typed in it.
document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (document.referrer) {
    event.preventDefault();
    history.back();
  }
});

// Back can bring a page out of the browser's memory after its session has ended.
addEventListener("pageshow", async (event) => {
  if (!event.persisted) return;
  const response = await fetch("/static/icon.svg", { cache: "no-store", redirect: "manual" });
  if (!response.ok) location.reload();
});
