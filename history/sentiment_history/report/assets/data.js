// The findings, and which turns the filters let through.

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);

const findings = embedded("findings");
const names = embedded("names");
const conversations = new Map(findings.conversations.map((each) => [each.key, each]));

// A conversation's turns are parsed when first needed, so that a long report opens at once.
const parsedTurns = new Map();

function turnsOf(key) {
  if (!parsedTurns.has(key)) parsedTurns.set(key, embedded(`turns-${key}`));
  return parsedTurns.get(key);
}

function turnAt(place) {
  const turns = turnsOf(place.conversation);
  return turns[place.turn - turns[0].turn];
}

const addressOf = (place) => `${place.conversation}-${place.turn}`;

/** The turn that an address such as "3fa9c2d41b07-7" names, if this report has it. */
function turnWithAddress(address) {
  const [conversation, turn] = address.trim().split("-");
  return conversations.has(conversation) ? turnAt({ conversation, turn }) : undefined;
}

/** A test of a place against the filters, or null when none is set. */
function filterFor({ search, trouble, project, model, host }) {
  const terms = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (!(terms.length || trouble || project || model || host)) return null;
  return (place) => {
    const conversation = conversations.get(place.conversation);
    if (project && conversation.project !== project) return false;
    if (host && conversation.host !== host) return false;
    const turn = turnAt(place);
    if (model && turn.model !== model) return false;
    if (trouble && turn.cause !== trouble && !turn.friction?.includes(trouble)) return false;
    return terms.every((term) => searchable(conversation, turn).includes(term));
  };
}

function searchable(conversation, turn) {
  const assistant = [turn.assistant_said, turn.assistant_ran];
  turn.searchable ??= [conversation.title, turn.text, ...assistant].join("\n").toLowerCase();
  return turn.searchable;
}
