// Draws a turn: the assistant's part, the person's words with their cues, and its timeline bar.

const ACTION_NAMES = { refusal: "Refused a tool", interrupt: "Interrupted" };
const LEAD_IN_CHARACTERS = 60;

/** Text with its search hits highlighted or, if it has none, its cues. */
function highlighted(text = "", cues = [], isExcerpt = false) {
  const hits = hitsIn(text);
  const spans = hits.length ? hits : cues;
  // Offsets count code points, where a string's own indexes count UTF-16 units.
  const characters = Array.from(text);
  const between = (start, end) => characters.slice(start, end).join("");
  let done = isExcerpt && spans.length ? excerptStart(characters, spans[0][0]) : 0;
  const parts = done ? ["… "] : [];
  for (const [start, end, cue] of spans) {
    if (start < done) continue;
    const properties = cue ? { title: findings.cue_names[cue] } : { className: "hit" };
    parts.push(between(done, start), element("mark", properties, between(start, end)));
    done = end;
  }
  return [...parts, between(done)];
}

/** Where to begin an excerpt, so that its first highlight is in sight even on a phone. */
function excerptStart(characters, highlight) {
  if (highlight < 2 * LEAD_IN_CHARACTERS) return 0;
  const space = characters.indexOf(" ", highlight - LEAD_IN_CHARACTERS);
  return space < 0 ? highlight : Math.min(highlight, space + 1);
}

function line(classes, values) {
  const made = piece("line", values);
  made.classList.add(...classes.split(" "));
  return made;
}

function assistantLine({ said, ran }, who = "Assistant") {
  if (!(said || ran)) return null;
  const calls = ran?.map((call) => element("code", { title: call }, ...highlighted(call)));
  return line("assistant", { who, words: highlighted(said), ran: calls });
}

/** What the person did in a turn, in a word or two each. */
function tagsOf(turn) {
  const setback = turn.setbacks?.includes("frustrated") ? "Setback, frustrated" : "Setback";
  return [turn.setbacks && setback, ACTION_NAMES[turn.action]].filter(Boolean);
}

function personLine(turn, isExcerpt) {
  const chips = tagsOf(turn).map((tag) => element("span", { className: "chip" }, tag));
  const words = turn.text || chips.length ? highlighted(turn.text, turn.marked, isExcerpt) : "…";
  return line(turn.setbacks ? "person setback" : "person", { who: "You", words, chips });
}

/** A turn with the reasons for its reading, and the buttons that say whether that is right. */
function turnItem(turn, about, isExcerpt) {
  const because = turn.reasons && `Cues: ${turn.reasons.join(", ")}`;
  return piece("turn", {
    lines: [assistantLine(replyBefore(turn)), personLine(turn, isExcerpt)],
    about: [about, because && element("span", { className: "because" }, because)],
    verdict: turn.cues && verdictControl(turn),
    reply: !isExcerpt && assistantLine({ said: lastReplyAfter(turn) }),
  });
}

function bar(tag, turns) {
  const made = element(tag, {
    className: turns.some((turn) => turn.setbacks) ? "bar setback" : "bar",
  });
  made.style.setProperty("--height", Math.max(...turns.map((turn) => turn.frustration ?? 0)));
  return made;
}
