// Every page works without this. It keeps pages up to date, and adds a few conveniences.
"use strict";

const REFRESH_MS = 4000;
const stale = document.getElementById("stale");

function sayStale(why) {
  stale.textContent = why && `This page is not up to date. ${why}.`;
  stale.hidden = !why;
}

// A part that someone is using or has selected text in is left alone.
function isInUse(part) {
  const selection = getSelection();
  return part.querySelector(":focus-visible") || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

async function refresh() {
  if (document.hidden || !document.querySelector("main [data-live]")) return;
  try {
    const response = await fetch(location.href, { redirect: "manual", headers: { "X-Refresh": "1" } });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) return sayStale(fresh.querySelector("h1")?.textContent ?? "Reload it to sign in again");
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (next && !part.isEqualNode(next) && !isInUse(part)) part.replaceWith(next);
    }
    sayStale("");
  } catch {
    sayStale("The server is not answering");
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
