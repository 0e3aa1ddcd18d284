// Connects the controls, and draws the lists.

const TYPING_PAUSE_MS = 150;
const form = byId("filters");
const searchBox = form.elements.search;
let pendingSearch;

/** Redraws every list, and returns the items that pass, by list. */
function showLists() {
  clearTimeout(pendingSearch);
  setFilters(Object.fromEntries(new FormData(form)));
  const passing = Object.fromEntries(Object.keys(LISTS).map((name) => [name, showList(name)]));
  searchHits = isSearching()
    ? passing.conversations.flatMap(({ key }) => turnsOf(key).filter(matches))
    : [];

  const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
  byId("chosen").replaceChildren(...chosen.map(filterChip));
  const named = Object.keys(LISTS).filter((name) => LISTS[name].noun);
  byId("matches").replaceChildren(...named.map((name) => listLink(name, passing[name].length)));
  byId("active").hidden = !isFiltering();
  return passing;
}

function filterChip(select) {
  const name = select.selectedOptions[0].text;
  const ariaLabel = `Remove the filter ${name}`;
  const chip = element("button", { type: "button", className: "chip", ariaLabel }, `× ${name}`);
  chip.addEventListener("click", () => {
    select.value = "";
    showListsInPlace();
    select.focus({ preventScroll: true });
  });
  return chip;
}

function listLink(name, amount) {
  const text = counted(amount, LISTS[name].noun);
  if (!amount) return element("span", {}, text);
  const link = element("button", { type: "button", className: "link" }, text);
  link.addEventListener("click", () => goToList(name));
  return link;
}

function scrollToList(name) {
  scrollBy(0, byId(name).getBoundingClientRect().top - form.offsetHeight - 16);
}

function goToList(name) {
  scrollToList(name);
  byId(`${name}-title`).focus({ preventScroll: true });
}

/** Lists change length, so scroll to the one that was being read, or else to the first with items. */
function showListsInPlace() {
  const lists = Object.keys(LISTS).filter(byId);
  const current = lists.findLast((name) => byId(name).getBoundingClientRect().top < innerHeight / 2);
  const passing = showLists();
  scrollToList([current, ...lists].find((name) => passing[name]?.length) ?? lists[0]);
}

/** A link from the summary shows what it names, whatever was chosen before. */
function followSummaryLink({ dataset, value }) {
  for (const field of form.querySelectorAll("input, select")) {
    field.value = field.name === dataset.filter ? value : "";
  }
  const passing = showLists();
  goToList(dataset.list ?? (passing.moments.length ? "moments" : "conversations"));
}

searchBox.addEventListener("input", () => {
  clearTimeout(pendingSearch);
  pendingSearch = setTimeout(showListsInPlace, TYPING_PAUSE_MS);
});
form.addEventListener("change", ({ target }) => target !== searchBox && showListsInPlace());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  showListsInPlace();
  if (searchHits.length) openTurn(firstHit(searchHits));
});
form.addEventListener("reset", () => {
  setTimeout(showListsInPlace); // The fields are emptied only after this event.
  searchBox.focus({ preventScroll: true });
});
order.addEventListener("change", showLists);

for (const button of document.querySelectorAll("[data-filter], [data-list]")) {
  button.addEventListener("click", () => followSummaryLink(button));
}
for (const details of document.querySelectorAll("[data-rule]")) {
  const { turns, adopted } = findings.rules[details.dataset.rule];
  quoteWhenOpened(details, turns, (turn) => (turn.timestamp < adopted ? "Before" : "After"));
}
document.querySelector(".measures")?.addEventListener("change", ({ target }) => {
  for (const panels of document.querySelectorAll("[data-measure]")) {
    panels.hidden = panels.dataset.measure !== target.value;
  }
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === searchBox || viewer.open) return;
  event.preventDefault();
  searchBox.focus();
});
// Links and keyboard focus must not end up under the bar of filters, whose height varies.
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--filters-height", `${form.offsetHeight}px`);
}).observe(form);

showLists();
connectViewer();
if (byId("readings")) connectMarking();
