// Following a link out of a claim's form, as to edit a line, first saves what was ticked and typed.
const form = document.querySelector(".claim-form");
let isChanged = form.hasAttribute("data-unsaved");

form.addEventListener("input", (event) => (isChanged ||= event.target.type !== "file"));
document.addEventListener("click", (event) => {
  const link = event.target.closest("main a[href^='/']");
  if (!link || !isChanged || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  form.elements.link.value = link.getAttribute("href");
  form.requestSubmit(document.getElementById("follow-link"));
});
