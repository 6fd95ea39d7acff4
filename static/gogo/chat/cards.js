import { post } from "./api.js";

const STALE_AFTER_MS = 30 * 60 * 1000;
const NARROW = "(max-width: 600px)";
const CLOCK_MS = 5000;
const weekday = new Intl.DateTimeFormat(document.documentElement.lang, { weekday: "long", timeZone: "UTC" });

/** Cards are rendered and escaped by the server. */
export function cardFrom(html) {
  const holder = document.createElement("template");
  holder.innerHTML = html;
  const card = holder.content.firstElementChild;
  card.querySelectorAll("input[type=date]").forEach(showWeekday);
  // Counted from now, because this computer's clock may be wrong.
  if (card.dataset.secondsLeft) card.dataset.expires = Date.now() + 1000 * card.dataset.secondsLeft;
  if (matchMedia(NARROW).matches) card.querySelectorAll("[data-folds-when-stacked]").forEach((part) => (part.open = false));
  return card;
}

export function handleCards(log) {
  log.addEventListener("submit", (event) => {
    event.preventDefault();
    act(event.target, event.submitter);
  });
  log.addEventListener("click", ({ target }) => {
    if (target.matches("th [data-sort]")) sortBy(target);
  });
  log.addEventListener("input", ({ target }) => {
    if (target.type === "date") showWeekday(target);
    target.removeAttribute("aria-invalid");
    target.form.querySelector(`[data-problem="${target.name}"]`)?.replaceChildren();
  });
  // One timer for each card would stand still while a laptop sleeps.
  setInterval(() => markWhatHasAged(log), CLOCK_MS);
}

async function act(card, button) {
  const values = { ...valuesOf(card), ...JSON.parse(button.dataset.values ?? "{}") };
  const controls = card.querySelector("fieldset");
  controls.disabled = true;
  try {
    // The card stays disabled until its new state arrives as an event.
    await post(`cards/${card.dataset.card}/`, { action: button.value, values });
  } catch (refusal) {
    controls.disabled = false;
    showProblems(card, refusal.problems);
    (card.querySelector("[aria-invalid]") ?? button).focus();
  }
}

function valuesOf(card) {
  const data = new FormData(card);
  const entries = [...card.querySelectorAll(":is(input, select, textarea)[name]")].map(({ name, dataset }) => [
    name,
    "list" in dataset ? data.getAll(name) : data.get(name),
  ]);
  return Object.fromEntries(entries);
}

function showProblems(card, problems) {
  card.querySelectorAll("[data-problem]").forEach((place) => place.replaceChildren());
  card.querySelectorAll("[aria-invalid]").forEach((input) => input.removeAttribute("aria-invalid"));
  for (const [field, messages] of Object.entries(problems)) {
    const place = card.querySelector(`[data-problem="${field}"]`) ?? card.querySelector('[data-problem=""]');
    place.append([messages].flat().join(" "));
    place.closest("details")?.setAttribute("open", "");
    card.querySelector(`:is(input, select, textarea)[name="${field}"]`)?.setAttribute("aria-invalid", "true");
  }
}

/** By the cells' `data-key`. A second press turns the order round, and rows with no value stay last. */
function sortBy(button) {
  const heading = button.closest("th");
  const order = { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? button.dataset.sort;
  for (const each of heading.parentElement.children) each.ariaSort = each === heading ? order : null;
  const keyOf = (row) => {
    const key = parseFloat(row.cells[heading.cellIndex].dataset.key);
    return Number.isNaN(key) ? Number.MAX_VALUE : order === "ascending" ? key : -key;
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => keyOf(a) - keyOf(b)));
}

function markWhatHasAged(log) {
  for (const note of log.querySelectorAll("[data-priced]:not(.stale)")) {
    note.classList.toggle("stale", Date.parse(note.dataset.priced) + STALE_AFTER_MS < Date.now());
  }
  for (const card of log.querySelectorAll("[data-expires]:not(.closed)")) {
    if (card.dataset.expires > Date.now()) continue;
    card.classList.add("closed");
    card.dataset.state = "expired";
    card.querySelector("fieldset").disabled = true;
    card.querySelectorAll(".if-expired").forEach((note) => (note.hidden = false));
  }
}

function showWeekday(input) {
  const place = input.parentElement.querySelector("[data-weekday]");
  if (place) place.textContent = input.valueAsDate ? `· ${weekday.format(input.valueAsDate)}` : "";
}
