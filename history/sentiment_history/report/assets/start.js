// Connects the controls, and draws the lists.

const TYPING_PAUSE_MS = 150;
const filters = byId("filters");
const chosenFilter = () => filterFor(Object.fromEntries(new FormData(filters)));

function showLists() {
  const filter = chosenFilter();
  const [moments, groups, matching] = Object.keys(LISTS).map((name) => showList(name, filter));
  const found = [
    counted(moments, "moment"),
    counted(groups, "group"),
    counted(matching, "conversation"),
  ];
  byId("matches").textContent = filter ? found.join(", ") : "";
  byId("clear").hidden = !filter;
}

function openAddress(address) {
  const turn = turnWithAddress(address);
  if (turn) openTurn(turn);
}

let pendingSearch;
filters.addEventListener("input", ({ target }) => {
  clearTimeout(pendingSearch);
  pendingSearch = setTimeout(showLists, target.type === "search" ? TYPING_PAUSE_MS : 0);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  openAddress(filters.elements.search.value);
});
filters.addEventListener("reset", () => {
  setTimeout(showLists); // The fields are emptied only after this event.
  filters.elements.search.focus({ preventScroll: true });
});
byId("order").addEventListener("change", () => showList("conversations", chosenFilter()));

for (const button of document.querySelectorAll("[data-facet]")) {
  button.addEventListener("click", () => {
    filters.elements[button.dataset.facet].value = button.value;
    showLists();
    location.hash = "";
    location.hash = "moments";
  });
}

document.querySelector(".measures").addEventListener("change", ({ target }) => {
  for (const panels of document.querySelectorAll("[data-measure]")) {
    panels.hidden = panels.dataset.measure !== target.value;
  }
});

byId("viewer-timeline").addEventListener("keydown", moveAlongTimeline);
byId("viewer").addEventListener("click", ({ target }) => {
  if (target === byId("viewer")) target.close(); // Only the backdrop is the dialog itself.
});
byId("download")?.addEventListener("click", downloadMarks);

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("[type=search], textarea, dialog *")) return;
  event.preventDefault();
  filters.elements.search.focus();
});
addEventListener("beforeunload", (event) => hasUnsavedMarks && event.preventDefault());
addEventListener("hashchange", () => openAddress(location.hash.slice(1)));

showLists();
openAddress(location.hash.slice(1));
