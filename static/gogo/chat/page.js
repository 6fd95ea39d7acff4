export const byId = (id) => document.getElementById(id);

/** The page's own sentences, in its language. */
export const words = byId("words").dataset;

export const fromTemplate = (name) => byId(`${name}-template`).content.firstElementChild.cloneNode(true);

export function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

/** The one thing that a screen reader reads unasked, so it never hears an answer piece by piece. */
export function announce(text) {
  byId("announcer").textContent = text;
}

export function showProblem(text) {
  byId("composer-problem").textContent = text;
}
