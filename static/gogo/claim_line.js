// Choosing an invoice fills the line in from it.
const choice = document.querySelector("[data-lines]");
const lines = JSON.parse(choice.dataset.lines);

choice.addEventListener("change", () => {
  for (const [name, value] of Object.entries(lines[choice.value] ?? {})) choice.form.elements[name].value = value ?? "";
});
