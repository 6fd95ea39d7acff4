import { handleUploads } from "../upload.js";
import { byId } from "./page.js";

/** Invoices that are added in the chat are claimed as soon as they are read, unless a message is being written. */
export function handleAttachments(send) {
  const list = byId("uploads");
  // The whole page: a file dropped beside the zone would make the browser leave the chat to show it.
  handleUploads(document.body, async (invoices) => {
    if (!invoices.length || byId("message").value.trim()) return;
    if (!(await send(byId("attach").dataset.request))) return;
    // The card shows the rest.
    for (const row of [...list.children]) if (!row.querySelector(".failed, .masked")) row.remove();
  });
  // Refusals have been seen by the time that the next message is sent.
  byId("composer").addEventListener("submit", () => {
    for (const refusal of list.querySelectorAll(".failed, .masked")) refusal.parentElement.remove();
  });
}
