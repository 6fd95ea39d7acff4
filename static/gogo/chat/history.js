/** The list of conversations: searching, renaming and deleting. The server draws it, and every tab shows the same. */

import { get, request } from "./api.js";
import { byId } from "./page.js";

const TYPING_PAUSE_MS = 200;
const [list, search, dialog] = ["conversations", "search", "manage"].map(byId);
const form = dialog.querySelector("form");
const tabs = new BroadcastChannel("conversations");
let [asked, searching] = [0, null];

const itemOf = (conversation) => list.querySelector(`[data-conversation="${conversation}"]`);

/** After a change, here and in the other tabs. */
export function relist() {
  tabs.postMessage("changed");
  return refresh();
}

export const isListedFirst = () => list.querySelector("a")?.pathname === location.pathname;

async function refresh() {
  const mine = ++asked;
  try {
    const { html } = await get("/conversations/list/", { search: search.value });
    if (mine === asked) show(html);
    byId("search-problem").textContent = "";
  } catch (refusal) {
    if (search.value) byId("search-problem").textContent = refusal.message;
  }
}

function show(html) {
  const fresh = Object.assign(list.cloneNode(), { innerHTML: html });
  markCurrent(fresh);
  // Redrawing what has not changed would swallow a click that is under way.
  if (fresh.innerHTML === list.innerHTML) return;
  const focused = document.activeElement;
  list.replaceChildren(...fresh.childNodes);
  if (!focused.isConnected) (itemOf(focused.closest("li").dataset.conversation)?.querySelector(focused.tagName) ?? search).focus();
}

function markCurrent(within) {
  const link = within.querySelector(`a[href="${location.pathname}"]`);
  if (!link) return;
  link.ariaCurrent = "page";
  document.title = `${link.textContent} · GoGo`;
}

search.addEventListener("input", () => {
  clearTimeout(searching);
  searching = setTimeout(refresh, TYPING_PAUSE_MS);
});
tabs.addEventListener("message", refresh);
// What was done on another device.
document.addEventListener("visibilitychange", () => document.hidden || refresh());

list.addEventListener("click", ({ target }) => {
  const item = target.closest("button")?.closest("li");
  if (!item) return;
  dialog.dataset.conversation = item.dataset.conversation;
  form.elements.title.value = item.querySelector("a").textContent;
  form.querySelector("details").open = false;
  form.querySelector(".problem").textContent = "";
  dialog.showModal();
  form.elements.title.select();
});

form.addEventListener("submit", async (event) => {
  const [action, path] = [event.submitter.value, `/conversations/${dialog.dataset.conversation}/`];
  if (action === "close") return;
  event.preventDefault();
  try {
    if (action === "rename") await request("PATCH", `/api/v1${path}`, { title: form.elements.title.value });
    else await request("DELETE", `/api/v1${path}`);
  } catch (refusal) {
    form.querySelector(".problem").textContent = refusal.message;
    return;
  }
  dialog.close();
  relist();
  if (action === "delete" && path === location.pathname) location.assign("/");
});

markCurrent(list);
