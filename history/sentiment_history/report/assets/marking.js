// Verdicts on readings. They live in this page alone until they are downloaded.

const marks = new Map();
let hasUnsavedMarks = false;

function verdictControl(turn) {
  const mood = turn.mood ?? "calm";
  const choices = findings.moods
    .filter((other) => other !== mood)
    .map((other) => element("button", { type: "button", name: "actual", value: other }, other));
  const control = piece("verdict", { mood, choices });
  control.ariaLabel = `Turn ${turn.turn} was read as ${mood}`;
  control.dataset.address = addressOf(turn);
  control.addEventListener("click", ({ target }) => {
    if (target.matches("button")) mark(turn, target.name, target.value);
  });
  showMark(control);
  return control;
}

/** Pressing a button that is already down takes its answer back. */
function mark(turn, question, answer) {
  const address = addressOf(turn);
  const earlier = marks.get(address);
  const value = earlier?.[question] === answer ? null : answer;
  const { conversation, mood = null, cues } = turn;
  if (question === "actual") earlier.actual = value;
  else if (!value) marks.delete(address);
  else
    marks.set(address, { conversation, turn: turn.turn, mood, verdict: value, actual: null, cues });

  hasUnsavedMarks = marks.size > 0;
  document.querySelectorAll(`[data-address="${address}"]`).forEach(showMark);
  showMarkCount();
}

function showMark(control) {
  const given = marks.get(control.dataset.address);
  for (const button of control.querySelectorAll("button")) {
    button.ariaPressed = given?.[button.name] === button.value;
  }
  control.querySelector(".actual").hidden = given?.verdict !== "wrong";
}

function showMarkCount() {
  const wrong = [...marks.values()].filter((each) => each.verdict === "wrong").length;
  const tally = `${counted(marks.size, "mark")}: ${marks.size - wrong} right, ${wrong} wrong.`;
  byId("marked").textContent = marks.size ? tally : "No marks yet.";
  byId("download").disabled = !marks.size;
}

function downloadMarks() {
  const file = { format: "sentiment-marks", version: 1, marks: [...marks.values()] };
  const href = URL.createObjectURL(new Blob([JSON.stringify(file)], { type: "application/json" }));
  element("a", { href, download: "sentiment-marks.json" }).click();
  hasUnsavedMarks = false;
}
