// The four lists under the filters: moments, repeated instructions, conversations and readings.

const SHORT_REQUEST_CHARACTERS = 20;
const QUOTATIONS_AT_ONCE = 20;
const BARS_IN_A_STRIP = 30;
const COPIED_NOTICE_MS = 2000;

const LISTS = {
  moments: {
    all: () => findings.moments,
    passes: (moment) =>
      moment.turns.some((each) => matchesFilters(turnAt(each), moment.cause)) &&
      (matchesTitle(moment) ||
        [...moment.turns, moment.asked ?? {}].map(turnAt).filter(Boolean).some(matchesSearch)),
    draw: momentCard,
    atOnce: 10,
    noun: "moment",
  },
  groups: {
    all: () => findings.groups,
    passes: (group) => group.turns.map(turnAt).some(matches),
    draw: groupCard,
    atOnce: 8,
    noun: "instruction",
  },
  conversations: {
    all: sortedConversations,
    passes: (conversation) =>
      turnsOf(conversation.key).some(
        matchesTitle(conversation) ? (turn) => matchesFilters(turn) : matches,
      ),
    draw: conversationRow,
    atOnce: 10,
    noun: "conversation",
  },
  readings: {
    all: () => findings.uncertain,
    passes: (pointer) => matches(turnAt(pointer)),
    draw: readingCard,
    atOnce: 5,
  },
};
const order = byId("order");

/** A search puts the conversations in which the person used the words first. */
function sortedConversations() {
  const sorted = findings.conversations.toSorted((a, b) => b[order.value] - a[order.value]);
  const own = new Set(sorted.filter(({ key }) => terms.length && turnsOf(key).some(isInOwnWords)));
  return [...new Set([...own, ...sorted])];
}

/** Draws the first items that pass the filters, and returns all that pass. */
function showList(name) {
  const { all, passes, draw, atOnce } = LISTS[name];
  const [items, more, empty] = ["items", "more", "empty"].map((part) => byId(`${name}-${part}`));
  if (!items) return [];
  const passing = isFiltering() ? all().filter(passes) : all();
  drawInBatches(items, more, passing, draw, atOnce);
  empty.hidden = passing.length > 0;
  empty.textContent = all().length ? "Nothing here matches the filters." : empty.dataset.none;
  return passing;
}

function drawInBatches(list, moreButton, items, draw, atOnce) {
  function drawMore() {
    const drawn = items.slice(list.children.length, list.children.length + atOnce).map(draw);
    list.append(...drawn);
    const left = items.length - list.children.length;
    moreButton.hidden = !left;
    moreButton.textContent = `Show more (${left.toLocaleString("en")} left)`;
    return drawn;
  }

  list.replaceChildren();
  drawMore();
  moreButton.onclick = () =>
    drawMore()[0].querySelector("button, summary").focus({ preventScroll: true });
}

function opens(button, turn) {
  button.addEventListener("click", () => openTurn(turn));
  return button;
}

/** The first turn that the search finds, for preference in the person's own words. */
function firstHit(turns) {
  const hits = isSearching() ? turns.filter(matchesSearch) : [];
  return hits.find(isInOwnWords) ?? hits[0];
}

function momentCard(moment) {
  const turns = moment.turns.map(turnAt);
  const peak = turns.find((turn) => turn.turn === moment.peak);
  const request = moment.asked && turnAt(moment.asked);
  const hit = firstHit(request ? [...turns, request] : turns);
  const shown = turns.filter((turn) => [turns[0], peak, hit, turns.at(-1)].includes(turn));
  const ending = moment.turns_to_recover
    ? "The turn after that was no setback."
    : "This report has no later turn of the conversation.";
  const card = piece("moment", {
    rank: `${findings.moments.indexOf(moment) + 1}`,
    title: highlighted(moment.title),
    meta: dotted(whenAndWhere(conversations.get(moment.conversation), peak.timestamp), peak.model),
    stuck: moment.stuck && "Stuck",
    cause: names.causes[moment.cause],
    lines: [
      ...requestLines(request ?? moment.asked),
      ...shown.flatMap((turn, at) => setbackLines(turn, shown[at - 1])),
      shown.at(-1).conceded &&
        assistantLine({ said: shown.at(-1).assistant_answered ?? "Admitted it" }, "It answered"),
    ],
    ending: `${counted(turns.length, "setback")}. ${ending}`,
  });
  opens(card.querySelector("button"), hit ?? turns[0]);
  return card;
}

/** A request such as "yes, do it" means little without the message before it. */
function requestLines(request) {
  if (!request?.text) return [];
  const isShort = request.text.length < SHORT_REQUEST_CHARACTERS;
  const earlier = isShort && turnAt({ ...request, turn: request.turn - 1 });
  return [
    [earlier?.text, "Before that"],
    [request.text, "You had said"],
  ].map(([text, who]) => text && line("asked", { who, words: highlighted(text, [], true) }));
}

function setbackLines(turn, previous) {
  const skipped = previous ? turn.turn - previous.turn - 1 : 0;
  const reply = { said: turn.assistant_said, ran: turn.assistant_ran };
  const silence = findings.words && line("assistant", { who: "Assistant", words: "(no reply)" });
  const isReplyAbove = previous && !skipped && turn.follows_own_turn;
  return [
    skipped > 0 && line("gap", { words: `${counted(skipped, "turn")} not shown` }),
    !isReplyAbove && (assistantLine(reply) ?? silence),
    personLine(turn, true),
  ];
}

function groupCard(group) {
  const card = piece("group", {
    instruction: highlighted(group.rule ?? `Instruction ${findings.groups.indexOf(group) + 1}`),
    copy: group.rule && "Copy",
    count: `${group.count} times in ${counted(group.conversations, "conversation")}`,
  });
  card.querySelector(".copy")?.addEventListener("click", ({ target }) => copy(target, group.rule));
  quoteWhenOpened(card.querySelector("details"), group.turns);
  return card;
}

async function copy(button, text) {
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), COPIED_NOTICE_MS);
}

/** Fills a `<details>` with turns. `noteOn` gives a few words to put before each one's source. */
function quoteWhenOpened(details, pointers, noteOn = () => "") {
  function quotation(turn) {
    const words = highlighted(turn.text, [], true);
    const item = piece("quotation", { words, open: dotted(noteOn(turn), titleAndDay(turn)) });
    opens(item.querySelector("button"), turn);
    return item;
  }

  function fill() {
    const list = element("ul", { className: "quotations" });
    const more = element("button", { type: "button", className: "more" });
    details.append(list, more);
    drawInBatches(list, more, pointers.map(turnAt), quotation, QUOTATIONS_AT_ONCE);
  }

  details.addEventListener("toggle", fill, { once: true });
}

function titleAndDay({ conversation, timestamp }) {
  return dotted(conversations.get(conversation).title, timestamp && DAY.format(timestamp));
}

function conversationRow(conversation) {
  const turns = turnsOf(conversation.key);
  const turnsInABar = Math.ceil(turns.length / BARS_IN_A_STRIP);
  const strip = [];
  for (let start = 0; start < turns.length; start += turnsInABar) {
    strip.push(bar("span", turns.slice(start, start + turnsInABar)));
  }
  const passing = turns.filter((turn) => matchesFilters(turn));
  const hit = firstHit(passing);
  const row = piece("conversation", {
    title: highlighted(conversation.title),
    meta: whenAndWhere(conversation),
    strip,
    tally: tallyOf(conversation),
    snippet: hit && snippetOf(hit),
  });
  opens(row.querySelector("button"), hit ?? passing[0]);
  return row;
}

function snippetOf(turn) {
  const isOwn = addressed || hitsIn(turn.text ?? "").length > 0;
  const words = highlighted(isOwn ? turn.text : assistantText(turn), [], true);
  return [element("b", {}, isOwn ? "You: " : "Assistant: "), ...words];
}

function readingCard(pointer) {
  const turn = turnAt(pointer);
  const source = element("button", { type: "button", className: "link" }, titleAndDay(turn));
  const card = turnItem(turn, opens(source, turn), true);
  card.classList.add("card");
  return card;
}
