// One conversation in a dialog, under a timeline whose bars lead to the words.

const TURNS_AT_ONCE = 200;
const viewer = byId("viewer");
const scroller = byId("viewer-scroll");
const timeline = byId("viewer-timeline");

/** The turns that the search found, in the order of the list of conversations. */
let searchHits = [];
let openedTurn;
/** Where `goTo` left the scroller. Scrolling from there moves the timeline's marker. */
let settledScrollTop;

/** The open conversation is one entry in the browser's history, so that Back closes it. */
function openTurn(turn) {
  const address = addressOf(turn);
  history[viewer.open ? "replaceState" : "pushState"]({ address }, "", `#${address}`);
  showTurn(turn);
}

/** Makes the dialog agree with the address bar. */
function followAddress() {
  const turn = turnWithAddress(location.hash.slice(1));
  if (!turn) return viewer.close();
  if (history.state?.address) return showTurn(turn);
  // The address was typed or linked to, so there is no entry yet for Back to return to.
  history.replaceState(null, "", location.href.split("#")[0]);
  history.pushState({ address: addressOf(turn) }, "", `#${addressOf(turn)}`);
  showTurn(turn);
}

function showTurn(turn) {
  const conversation = conversations.get(turn.conversation);
  const turns = turnsOf(conversation.key);
  const position = turn.turn - turns[0].turn;
  const start = position - (position % TURNS_AT_ONCE);
  const shown = turns.slice(start, start + TURNS_AT_ONCE);
  openedTurn = turn;

  byId("viewer-title").replaceChildren(...highlighted(conversation.title));
  byId("viewer-meta").textContent = dotted(whenAndWhere(conversation), tallyOf(conversation));
  byId("viewer-file").textContent = conversation.file;
  byId("viewer-turns").replaceChildren(...shown.map(numberedTurn));
  timeline.replaceChildren(...shown.map(timelineButton));
  leadTo(byId("viewer-earlier"), turns[start - 1]);
  leadTo(byId("viewer-later"), turns[start + TURNS_AT_ONCE]);
  showHitCount();
  if (!viewer.open) viewer.showModal();
  goTo(position - start).focus({ preventScroll: true });
}

function tallyOf({ turns, setbacks }) {
  return `${counted(turns, "turn")}${setbacks ? `, ${counted(setbacks, "setback")}` : ""}`;
}

function numberedTurn(turn) {
  const time = turn.timestamp && TIME.format(turn.timestamp);
  return turnItem(turn, dotted(`Turn ${turn.turn}`, time, names.causes[turn.cause]), false);
}

function timelineButton(turn, position) {
  const button = bar("button", [turn]);
  button.title = button.ariaLabel = dotted(`Turn ${turn.turn}`, ...tagsOf(turn));
  button.addEventListener("click", () => {
    goTo(position);
    button.focus(); // Safari gives a clicked button no focus, and the arrow keys need it.
  });
  return button;
}

function leadTo(button, turn) {
  button.hidden = !turn;
  button.onclick = () => openTurn(turn);
}

/** Scrolls to a turn's search hit, its first cue or its words, and returns the turn's element. */
function goTo(position) {
  const item = moveMarker(position);
  const sights = [".person .hit", ".hit", ".person mark", ".person .what > *"];
  const target = sights.map((selector) => item.querySelector(selector)).find(Boolean);
  const offset = target.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  scroller.scrollTop += offset - scroller.clientHeight / 3;
  settledScrollTop = scroller.scrollTop;
  return item;
}

function moveMarker(position) {
  const items = byId("viewer-turns").children;
  [...timeline.children].forEach((each, at) => {
    // The timeline is one stop for Tab, and the arrow keys move along it.
    each.tabIndex = at === position ? 0 : -1;
    each.ariaCurrent = items[at].ariaCurrent = at === position;
  });
  timeline.children[position].scrollIntoView({ block: "nearest", inline: "nearest" });
  return items[position];
}

/** The reading line slides from the top to the bottom, so that both end turns can be reached. */
function followScrolling() {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  if (!viewer.open || scrollTop === settledScrollTop) return;
  settledScrollTop = undefined;
  const progress = scrollTop / Math.max(1, scrollHeight - clientHeight);
  const readingLine = scroller.getBoundingClientRect().top + progress * clientHeight;
  const items = [...byId("viewer-turns").children];
  const position = items.findLastIndex((item) => item.getBoundingClientRect().top <= readingLine);
  moveMarker(Math.max(0, position));
}

function moveAlongTimeline(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  const bars = [...timeline.children];
  bars[bars.findIndex((each) => each.tabIndex === 0) + step]?.click();
}

function showHitCount() {
  const at = searchHits.indexOf(openedTurn);
  const total = searchHits.length;
  byId("viewer-hits").hidden = total < (at < 0 ? 1 : 2);
  byId("viewer-hit").textContent = at < 0 ? counted(total, "hit") : `Hit ${at + 1} of ${total}`;
}

function stepThroughHits(button, step) {
  const at = searchHits.indexOf(openedTurn);
  openTurn(searchHits.at(at < 0 ? Math.min(0, step) : (at + step) % searchHits.length));
  button.focus();
}

function connectViewer() {
  let wasPressedOnBackdrop = false; // Only the backdrop is the dialog itself.
  viewer.addEventListener("pointerdown", ({ target }) => (wasPressedOnBackdrop = target === viewer));
  viewer.addEventListener("click", ({ target }) => {
    if (target === viewer && wasPressedOnBackdrop) viewer.close();
  });
  viewer.addEventListener("close", () => !viewer.open && history.state?.address && history.back());
  viewer.addEventListener("keydown", moveAlongTimeline);
  scroller.addEventListener("scroll", followScrolling);
  byId("previous-hit").addEventListener("click", ({ target }) => stepThroughHits(target, -1));
  byId("next-hit").addEventListener("click", ({ target }) => stepThroughHits(target, 1));
  addEventListener("popstate", followAddress);
  followAddress();
}
