// Draws a turn: the assistant's part, the person's words with their cues, and its timeline bar.

const FRICTION_NAMES = {
  frustrated: "Frustrated",
  correction: "Correction",
  refusal: "Refused a tool",
  interrupt: "Interrupted",
};

const IN_SIGHT_CHARACTERS = 200;
const LEAD_IN_CHARACTERS = 60;

/** Where to begin words that will be cut short, so that the first cue is in sight. */
function excerptStart(turn) {
  const cue = turn.marked?.[0][0] ?? 0;
  if (cue < IN_SIGHT_CHARACTERS) return 0;
  const space = Array.from(turn.text).indexOf(" ", cue - LEAD_IN_CHARACTERS);
  return space < 0 ? cue : Math.min(cue, space + 1);
}

function markedWords(turn, from = 0) {
  // Offsets count code points, where a string's own indexes count UTF-16 units.
  const characters = Array.from(turn.text ?? "");
  const between = (start, end) => characters.slice(start, end).join("");
  const parts = from ? ["… "] : [];
  let done = from;
  for (const [start, end, kind] of turn.marked ?? []) {
    const cue = element("mark", { title: findings.cue_names[kind] }, between(start, end));
    parts.push(between(done, start), cue);
    done = end;
  }
  return [...parts, between(done)];
}

function line(classes, values) {
  const made = piece("line", values);
  made.classList.add(...classes.split(" "));
  return made;
}

function assistantLine(turn) {
  const ran = turn.assistant_ran?.map((call) => element("code", { title: call }, call));
  if (!(ran || turn.assistant_said)) return null;
  return line("assistant", { who: "Assistant", words: turn.assistant_said, ran });
}

/** `length` is "whole", "excerpt" or "brief". */
function personLine(turn, length) {
  const chip = (kind) => element("span", { className: "chip" }, FRICTION_NAMES[kind]);
  const chips = turn.friction?.map(chip);
  const from = length === "whole" ? 0 : excerptStart(turn);
  const words = turn.text || chips ? markedWords(turn, from) : "A turn without friction";
  return line(`${chips ? "rough" : "person"} ${length}`, { who: "You", words, chips });
}

function answerLine(turn) {
  const words = turn.assistant_answered ?? "Conceded the point";
  return turn.conceded ? line("assistant", { who: "It answered", words }) : null;
}

/** A turn with the reasons for its reading, and the buttons that say whether that is right. */
function turnItem(turn, about, length) {
  const because = turn.reasons && `Cues: ${turn.reasons.join(", ")}`;
  return piece("turn", {
    lines: [assistantLine(turn), personLine(turn, length)],
    about: [about, because && element("span", { className: "because" }, because)],
    verdict: turn.cues && verdictControl(turn),
  });
}

function bar(tag, turns) {
  const made = element(tag, {
    className: turns.some((turn) => turn.friction) ? "bar rough" : "bar",
  });
  made.style.setProperty("--height", Math.max(...turns.map((turn) => turn.frustration ?? 0)));
  return made;
}
