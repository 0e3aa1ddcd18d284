// Verdicts on readings. They live only in this page until they are downloaded.

const MARKS_FORMAT = { format: "sentiment-marks", version: 1 };
const marks = new Map();
/** The addresses whose marks are not known to be in a file. */
const unsaved = new Set();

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
  const value = marks.get(address)?.[question] === answer ? null : answer;
  if (question === "actual") marks.set(address, markOn(turn, "wrong", value));
  else if (value) marks.set(address, markOn(turn, value, null));
  else marks.delete(address);
  unsaved.add(address);
  showMarks();
}

function markOn({ conversation, turn, mood = null, cues }, verdict, actual) {
  return { conversation, turn, mood, verdict, actual, cues };
}

const hasUnsavedMarks = () => unsaved.size > 0 && marks.size > 0;

function showMark(control) {
  const given = marks.get(control.dataset.address);
  // A loaded mark may judge a reading that calibration has since changed.
  const isCurrent = given?.mood === (turnWithAddress(control.dataset.address).mood ?? null);
  for (const button of control.querySelectorAll("button")) {
    button.ariaPressed = isCurrent && given[button.name] === button.value;
  }
  control.querySelector(".actual").hidden = !isCurrent || given.verdict !== "wrong";
}

function showMarks(notice = hasUnsavedMarks() ? "Not saved yet." : "") {
  const wrong = [...marks.values()].filter((each) => each.verdict === "wrong").length;
  const tally = `${counted(marks.size, "mark")}: ${marks.size - wrong} right, ${wrong} wrong.`;
  byId("marked").textContent = marks.size ? tally : "No marks yet.";
  byId("marks-notice").textContent = notice;
  byId("download").disabled = !marks.size;
  byId("saved").hidden = true;
  document.querySelectorAll("[data-address]").forEach(showMark);
}

/** A page is not told whether its download succeeded, so the person has to say. */
function downloadMarks() {
  const file = JSON.stringify({ ...MARKS_FORMAT, marks: [...marks.values()] });
  const href = URL.createObjectURL(new Blob([file], { type: "application/json" }));
  element("a", { href, download: "sentiment-marks.json" }).click();
  if (!hasUnsavedMarks()) return;
  showMarks("Check that the file arrived. Until you confirm it, leaving this page gives a warning.");
  byId("saved").hidden = false;
}

function confirmSaved() {
  unsaved.clear();
  showMarks("Saved.");
  byId("download").focus();
}

/** Unsaved marks stand. Marks on other reports' turns are kept, and go into the next download. */
async function loadMarks({ target: input }) {
  const [file] = input.files;
  const loaded = await file.text().then(JSON.parse).catch(() => null);
  input.value = "";
  if (!isMarksFile(loaded)) return showMarks(`${file.name} is not a marks file that this page reads.`);
  for (const each of loaded.marks) {
    if (!unsaved.has(addressOf(each))) marks.set(addressOf(each), updated(each));
  }
  const elsewhere = loaded.marks.filter((each) => !turnAt(each)).length;
  showMarks(
    dotted(
      `Loaded ${counted(loaded.marks.length, "mark")}`,
      elsewhere && `${elsewhere} on turns outside this report`,
      hasUnsavedMarks() && "your newer marks are not saved yet",
    ),
  );
}

function isMarksFile(file) {
  const isMark = (each) =>
    typeof each?.conversation === "string" &&
    Number.isInteger(each.turn) &&
    ["right", "wrong"].includes(each.verdict);
  const hasFormat = file?.format === MARKS_FORMAT.format && file.version === MARKS_FORMAT.version;
  return hasFormat && Array.isArray(file.marks) && file.marks.every(isMark);
}

/** A mark that tells the true mood also judges this report's reading, if that is another. */
function updated(loaded) {
  const turn = turnAt(loaded);
  const truth = loaded.verdict === "right" ? (loaded.mood ?? "calm") : loaded.actual;
  if (!turn?.cues || !truth) return loaded;
  return truth === (turn.mood ?? "calm") ? markOn(turn, "right", null) : markOn(turn, "wrong", truth);
}

function connectMarking() {
  byId("download").addEventListener("click", downloadMarks);
  byId("saved").addEventListener("click", confirmSaved);
  byId("load").addEventListener("click", () => byId("marks-file").click());
  byId("marks-file").addEventListener("change", loadMarks);
  addEventListener("beforeunload", (event) => hasUnsavedMarks() && event.preventDefault());
}
