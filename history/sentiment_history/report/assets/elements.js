// Builds elements. Every string goes in as a text node, so none is ever parsed as markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A copy of a template in pieces.html, with its slots filled. */
function piece(name, values) {
  const made = byId(name).content.firstElementChild.cloneNode(true);
  const contents = (slot) => [values[slot]].flat().filter(Boolean);
  for (const part of made.querySelectorAll("[data-with]")) {
    if (!contents(part.dataset.with).length) part.remove();
  }
  for (const slot of made.querySelectorAll("[data-slot]")) {
    slot.append(...contents(slot.dataset.slot));
  }
  return made;
}

const counted = (amount, noun) =>
  `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
const dotted = (...parts) => parts.filter(Boolean).join(" · ");

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: findings.timezone });
const TIME = new Intl.DateTimeFormat("en-GB", {
  dateStyle: "medium",
  timeStyle: "short",
  timeZone: findings.timezone,
});

function whenAndWhere(conversation, timestamp = conversation.started) {
  const host = names.hosts[conversation.host] ?? conversation.host;
  return dotted(timestamp && DAY.format(timestamp), conversation.project, host);
}
