// One conversation in a dialog, under a timeline whose bars lead to the words.

const TURNS_AT_ONCE = 200;

function openTurn(place) {
  const conversation = conversations.get(place.conversation);
  const turns = turnsOf(conversation.key);
  const position = place.turn - turns[0].turn;
  const start = position - (position % TURNS_AT_ONCE);
  const shown = turns.slice(start, start + TURNS_AT_ONCE);

  byId("viewer-title").textContent = conversation.title;
  byId("viewer-meta").textContent = dotted(whenAndWhere(conversation), tallyOf(conversation));
  byId("viewer-file").textContent = conversation.file;
  byId("viewer-turns").replaceChildren(...shown.map(numberedTurn));
  byId("viewer-timeline").replaceChildren(...shown.map(timelineButton));
  leadTo(byId("viewer-earlier"), turns[start - 1]);
  leadTo(byId("viewer-later"), turns[start + TURNS_AT_ONCE]);
  if (!byId("viewer").open) byId("viewer").showModal();
  goTo(position - start);
}

function tallyOf({ turns, friction }) {
  return `${counted(turns, "turn")}${friction ? `, ${friction} with friction` : ""}`;
}

function numberedTurn(turn) {
  const time = turn.timestamp && TIME.format(turn.timestamp);
  return turnItem(turn, dotted(`Turn ${turn.turn}`, time, names.causes[turn.cause]), "whole");
}

function timelineButton(turn, position) {
  const kinds = turn.friction?.map((kind) => FRICTION_NAMES[kind]) ?? [];
  const button = bar("button", [turn]);
  button.title = button.ariaLabel = dotted(`Turn ${turn.turn}`, ...kinds);
  button.addEventListener("click", () => goTo(position));
  return button;
}

function leadTo(button, turn) {
  button.hidden = !turn;
  button.onclick = () => openTurn(turn);
}

function goTo(position) {
  const bars = [...byId("viewer-timeline").children];
  const items = [...byId("viewer-turns").children];
  bars.forEach((each, at) => {
    // The timeline is one stop for Tab, and the arrow keys move along it.
    each.tabIndex = at === position ? 0 : -1;
    each.ariaCurrent = items[at].ariaCurrent = at === position;
  });
  items[position].focus({ preventScroll: true });
  items[position].scrollIntoView({ block: "center" });
  bars[position].scrollIntoView({ block: "nearest", inline: "nearest" });
}

function moveAlongTimeline({ key, target }) {
  const next = { ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling }[
    key
  ];
  next?.click();
  next?.focus();
}
