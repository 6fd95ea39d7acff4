/** What can be done with an answer: copying it, rating it, and hearing it. */

import { post } from "./api.js";
import { announce, showProblem, words } from "./page.js";

const TICK_MS = 1500;

export function handleAnswers(log) {
  log.addEventListener("click", ({ target }) => {
    const button = target.closest(".tools button");
    if (button) (button.matches(".copy") ? copy : rate)(button, button.closest(".answer"));
  });
}

/** Its words, the names of its cards, and whether it was cut short. */
export function announceAnswer(answer) {
  const parts = answer.querySelectorAll(".prose, .card > header, :scope > footer > .badge:not([hidden])");
  announce([...parts].map((part) => part.innerText).join("\n"));
}

/** With the cards that only show something: a form is no use outside the page. */
async function copy(button, answer) {
  const parts = [...answer.querySelectorAll(".prose, .card:not(.closed, [data-seconds-left])")];
  await write(parts.map((part) => part.innerText.trim()).filter(Boolean).join("\n\n"));
  announce(words.copied);
  const icon = button.querySelector("use").href;
  icon.baseVal = icon.baseVal.replace("#copy", "#tick");
  setTimeout(() => (icon.baseVal = icon.baseVal.replace("#tick", "#copy")), TICK_MS);
}

/** The clipboard's own interface exists only on HTTPS and localhost, and an app's built-in browser may refuse it. */
async function write(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    document.execCommand("copy");
    document.removeEventListener("copy", fill);
  }
}

function rate(thumb, answer) {
  const rating = thumb.ariaPressed === "true" ? "" : thumb.dataset.rating;
  post(`runs/${answer.dataset.run}/rating/`, { rating }).catch((refusal) => showProblem(refusal.message));
}
