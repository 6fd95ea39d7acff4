import { handleUploads, showMasked } from "./upload.js";

// The notice of a masked name must outlast the loading of the page that follows an upload.
if (sessionStorage.masked) showMasked(sessionStorage.masked);
delete sessionStorage.masked;

// A refusal stays on the screen. Otherwise the page is loaded again, or its `after-upload` button takes the new ones.
handleUploads(document.getElementById("upload").closest(".card"), (invoices, hasRefusals) => {
  if (hasRefusals) return;
  sessionStorage.masked = document.querySelector("#uploads .masked")?.textContent ?? "";
  const button = document.getElementById("after-upload");
  if (button) button.click();
  else location.assign(location.pathname);
});
