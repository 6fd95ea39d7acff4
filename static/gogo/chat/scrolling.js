/** The view follows the conversation's end until the reader scrolls up, and again once they are back there. */

import { byId } from "./page.js";

const [scroller, latest] = ["scroller", "latest"].map(byId);
const AT_THE_END_PX = 8;
// Less than this is only an answer's own buttons, which are not worth pointing to.
const WORTH_A_BUTTON_PX = 100;
const MARGIN_PX = 12;
let following = true;
let lastTop = 0;

const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
const topOf = (part) => part.getBoundingClientRect().top - scroller.getBoundingClientRect().top + scroller.scrollTop;

export function follow() {
  [following, lastTop] = [true, scroller.scrollTop];
  keepUp();
}

/** Make a change and go to the end. If `change` returns an answer, never past the start of its cards. */
export function keepUp(change = () => null) {
  // The reader may have scrolled since the last frame, and the event for that comes only with the next.
  noteReader();
  const answer = change();
  if (following && !byId("welcome")) {
    scroller.scrollTop = scroller.scrollHeight;
    const card = answer?.querySelector(".card");
    const start = card && Math.max(topOf(answer), topOf(card) - scroller.clientHeight / 3) - MARGIN_PX;
    if (card && start < scroller.scrollTop) scroller.scrollTop = start;
    lastTop = scroller.scrollTop;
    following = distanceToEnd() <= AT_THE_END_PX;
  }
  offerLatest();
}

/** What is being read stays where it is while `add` puts something above it. */
export function keepPlace(add) {
  const below = distanceToEnd();
  add();
  scroller.scrollTop += distanceToEnd() - below;
}

function offerLatest() {
  latest.hidden = following || distanceToEnd() < WORTH_A_BUTTON_PX;
}

function noteReader() {
  if (distanceToEnd() <= AT_THE_END_PX) following = true;
  else if (scroller.scrollTop < lastTop) following = false;
  lastTop = scroller.scrollTop;
}

scroller.addEventListener("scroll", () => {
  noteReader();
  offerLatest();
});
latest.addEventListener("click", () => {
  follow();
  scroller.focus();
});
// A phone's keyboard, or a message of several lines, makes the view shorter.
new ResizeObserver(() => keepUp()).observe(scroller);
