// The four lists under the filters: moments, groups, conversations and readings.

const TURNS_IN_A_MOMENT = 3;
const SAYINGS_IN_A_GROUP = 50;
const BARS_IN_A_STRIP = 30;
const CHARACTERS_IN_A_ROW = 60;
const COPIED_NOTICE_MS = 2000;

const LISTS = {
  moments: {
    all: () => findings.moments,
    places: (moment) => [...moment.turns, moment.asked ?? moment.turns[0]],
    draw: momentCard,
    atOnce: 10,
  },
  groups: {
    all: () => findings.groups,
    places: (group) => group.turns,
    draw: groupCard,
    atOnce: 8,
  },
  conversations: {
    all: () => sortedBy(byId("order").value, findings.conversations),
    places: (conversation) => turnsOf(conversation.key),
    draw: conversationRow,
    atOnce: 10,
  },
  readings: {
    all: () => findings.uncertain,
    places: (place) => [place],
    draw: readingCard,
    atOnce: 5,
  },
};

const sortedBy = (field, items) => [...items].sort((a, b) => b[field] - a[field]);

/** Draws the first items that pass the filter, and returns how many pass. */
function showList(name, filter) {
  const { all, places, draw, atOnce } = LISTS[name];
  const [items, more, empty] = ["items", "more", "empty"].map((part) => byId(`${name}-${part}`));
  if (!items) return 0;
  const passing = filter ? all().filter((item) => places(item).some(filter)) : all();

  function drawMore() {
    const done = items.children.length;
    const drawn = passing.slice(done, done + atOnce).map((item) => draw(item, filter));
    items.append(...drawn);
    const left = passing.length - items.children.length;
    more.hidden = !left;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    return drawn;
  }

  items.replaceChildren();
  drawMore();
  more.onclick = () =>
    drawMore()[0].querySelector("button, summary").focus({ preventScroll: true });
  empty.hidden = passing.length > 0;
  empty.textContent = all().length ? "Nothing here matches the filters." : empty.dataset.none;
  return passing.length;
}

function opens(button, place) {
  button.addEventListener("click", () => openTurn(place));
  return button;
}

const isTelling = (turn) => turn.pointed || turn.conceded || turn.friction.join() !== "correction";

function momentCard(moment) {
  const turns = moment.turns.map(turnAt);
  const peak = turns.find((turn) => turn.turn === moment.peak);
  const telling = turns.filter((turn) => turn !== peak && isTelling(turn));
  const shown = [peak, ...telling].slice(0, TURNS_IN_A_MOMENT).sort((a, b) => a.turn - b.turn);
  const asked = moment.asked && turnAt(moment.asked).text;
  const card = piece("moment", {
    rank: `${findings.moments.indexOf(moment) + 1}`,
    title: moment.title,
    meta: dotted(whenAndWhere(conversations.get(moment.conversation), peak.timestamp), peak.model),
    cause: names.causes[moment.cause],
    lines: [
      asked && line("asked", { who: "You had asked", words: asked }),
      ...shown.flatMap((turn) => (turn === peak ? peakLines(turn) : personLine(turn, "brief"))),
    ],
    recovery: moment.turns_to_recover
      ? `Calm again after ${counted(moment.turns_to_recover, "turn")}`
      : "The conversation stopped before it was calm again",
    open:
      turns.length > shown.length ? `Open all ${turns.length} turns` : "Open in the conversation",
  });
  opens(card.querySelector("button"), peak);
  return card;
}

function peakLines(turn) {
  return [assistantLine(turn), personLine(turn, "excerpt"), answerLine(turn)];
}

function groupCard(group) {
  const byWording = group.shared_words.length
    ? `“${group.shared_words.join(", ")}”`
    : "The same wording";
  const name = {
    wording: byWording,
    cause: names.causes[group.cause],
    nothing: "Reads like a rule",
  };
  const times = `${group.count} times in ${counted(group.conversations, "conversation")}`;
  const card = piece("group", {
    name: name[group.joined_by],
    cause: group.joined_by !== "cause" && names.causes[group.cause],
    count: group.count > 1 ? times : "Said once",
    rule: group.rule,
    caveat:
      group.rule &&
      !group.reads_as_rule &&
      "This says what went wrong. Reword it to say what to do.",
  });
  if (group.rule) {
    card.querySelector(".copy").addEventListener("click", copyRule);
    // For browsers that do not size a field to its content.
    card.querySelector("textarea").rows = Math.ceil(group.rule.length / CHARACTERS_IN_A_ROW);
  }
  card.querySelector("details").addEventListener(
    "toggle",
    () => {
      card
        .querySelector(".sayings")
        .replaceChildren(...group.turns.slice(0, SAYINGS_IN_A_GROUP).map(saying));
    },
    { once: true },
  );
  return card;
}

function saying(place) {
  const turn = turnAt(place);
  const item = piece("saying", {
    words: markedWords(turn, excerptStart(turn)),
    open: titleAndDay(turn),
  });
  opens(item.querySelector("button"), place);
  return item;
}

function titleAndDay({ conversation, timestamp }) {
  return dotted(conversations.get(conversation).title, timestamp && DAY.format(timestamp));
}

async function copyRule({ target: button }) {
  const box = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(box.value);
    button.textContent = "Copied";
  } catch {
    box.select();
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), COPIED_NOTICE_MS);
}

function conversationRow(conversation, filter) {
  const turns = turnsOf(conversation.key);
  const turnsInABar = Math.ceil(turns.length / BARS_IN_A_STRIP);
  const strip = [];
  for (let start = 0; start < turns.length; start += turnsInABar) {
    strip.push(bar("span", turns.slice(start, start + turnsInABar)));
  }
  const row = piece("conversation", {
    title: conversation.title,
    meta: whenAndWhere(conversation),
    strip,
    tally: tallyOf(conversation),
  });
  opens(row.querySelector("button"), filter ? turns.find(filter) : turns[0]);
  return row;
}

function readingCard(place) {
  const turn = turnAt(place);
  const source = element("button", { type: "button", className: "link" }, titleAndDay(turn));
  const card = turnItem(turn, opens(source, place), "excerpt");
  card.classList.add("card");
  return card;
}
