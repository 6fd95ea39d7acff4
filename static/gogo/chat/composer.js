import { byId, showProblem, words } from "./page.js";

const [form, box] = ["composer", "message"].map(byId);
const longest = Number(byId("chat").dataset.longest);
const draftKey = () => `draft:${location.pathname}`;

/** Returns a function that sends any text as if it had been typed. */
export function handleComposer(deliver) {
  let sending = false;
  let unconfirmed = null;

  async function send(text) {
    if (sending || !text.trim()) return false;
    if ([...text].length > longest) return refuse(words.tooLong);
    // The same id again, so that a message whose reply was lost is not sent twice.
    if (unconfirmed?.text !== text) unconfirmed = { text, client_id: newId() };
    sending = true;
    try {
      await deliver(unconfirmed);
    } catch (refusal) {
      return refuse(refusal.message);
    } finally {
      sending = false;
    }
    unconfirmed = null;
    showProblem("");
    return true;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [text, key] = [box.value, draftKey()];
    if ((await send(text)) && box.value.startsWith(text)) box.value = box.value.slice(text.length);
    // The first message gives the page a new address, and the draft goes with it.
    sessionStorage.removeItem(key);
    changed();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  // In a card's field the same Enter would submit the card.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input") && isComposing(event)) event.preventDefault();
  });
  // Pressing Send must not take the caret out of the box, or close a phone's keyboard.
  byId("send").addEventListener("mousedown", (event) => event.preventDefault());
  box.addEventListener("input", changed);
  box.value ||= sessionStorage.getItem(draftKey()) ?? "";
  changed();
  return send;
}

/** Stop takes the place of Send. A button that had the focus hands it to the box as it goes. */
export function showBusy(isBusy) {
  const [going, coming] = (isBusy ? ["send", "stop"] : ["stop", "send"]).map(byId);
  if (document.activeElement === going && going.matches(":focus-visible")) box.focus();
  [going.hidden, coming.hidden] = [true, false];
}

function refuse(problem) {
  showProblem(problem);
  return false;
}

/** Enter also picks a pinyin candidate. Safari has ended the composition by then, and only the key code tells. */
function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

function changed() {
  sessionStorage.setItem(draftKey(), box.value);
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

/** crypto.randomUUID exists only on HTTPS and localhost. */
function newId() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}
