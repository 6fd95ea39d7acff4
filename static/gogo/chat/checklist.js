/** A notebook's steps, redrawn whole from each `plan` event. */

import { byId, element, fromTemplate } from "./page.js";

export function showChecklist(answer, { id, steps }) {
  let list = answer.querySelector(`[data-notebook="${id}"]`);
  if (!list) {
    list = fromTemplate("checklist");
    list.dataset.notebook = id;
    answer.querySelector(".prose").before(list);
  }
  list.querySelector("ol").replaceChildren(...steps.map(itemFor));
  list.querySelector("[data-count]").textContent = `${steps.filter(isOver).length}/${steps.length}`;
}

/** A run that died could not say so of its step. A list with nothing left to do folds away. */
export function endChecklists(answer) {
  for (const list of answer.querySelectorAll(".checklist")) {
    list.querySelectorAll(".running").forEach((item) => mark(item, "interrupted"));
    list.open = Boolean(list.querySelector(".pending, .interrupted"));
  }
}

function isOver({ status }) {
  return ["done", "failed", "skipped"].includes(status);
}

function itemFor({ title, status, note }) {
  const item = element("li", "", title);
  item.append(element("span", "visually-hidden"), element("span", "hint", note));
  mark(item, status);
  return item;
}

function mark(item, status) {
  item.className = status;
  item.querySelector(".visually-hidden").textContent = ` (${byId("checklist-template").dataset[status]}) `;
}
