// Which turns the search and the filters let through.

/** Lower case, without accents, and with straight quotation marks and single spaces. */
const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase()
    .replace(/ς/g, "σ")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/\s+/g, " ");

/** The folded words and quoted phrases that are being searched for. */
let terms = [];
/** The turn whose address is in the search box. */
let addressed;
let filters = {};

function setFilters({ search, ...chosen }) {
  addressed = turnWithAddress(search);
  const parts = addressed ? [] : [...fold(search).matchAll(/"([^"]+)"?|([^\s"]+)/g)];
  terms = parts.map(([, phrase, word]) => phrase?.trim() ?? word).filter(Boolean);
  filters = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value));
}

const isSearching = () => Boolean(terms.length || addressed);
const isFiltering = () => isSearching() || Object.keys(filters).length > 0;
const hasEveryTerm = (folded) => terms.every((term) => folded.includes(term));

/** Where each term is in a text, as start and end in code points. */
function hitsIn(text) {
  if (!terms.length) return [];
  let folded = "";
  const origin = [];
  Array.from(text).forEach((character, at) => {
    const part = fold(character);
    if (part === " " && folded.endsWith(" ")) return;
    folded += part;
    while (origin.length < folded.length) origin.push(at);
  });
  const hits = [];
  for (const term of terms) {
    for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + term.length)) {
      hits.push([origin[at], origin[at + term.length - 1] + 1]);
    }
  }
  return hits.sort(([a], [b]) => a - b);
}

function assistantText(turn) {
  const { said, ran = [] } = replyBefore(turn);
  return [said, ...ran, lastReplyAfter(turn)].filter(Boolean).join(" · ");
}

function isInOwnWords(turn) {
  turn.foldedText ??= fold(turn.text ?? "");
  return hasEveryTerm(turn.foldedText);
}

function matchesSearch(turn) {
  if (addressed) return turn === addressed;
  if (!terms.length || isInOwnWords(turn)) return true;
  turn.foldedReply ??= fold(assistantText(turn));
  return hasEveryTerm(`${turn.foldedText}\n${turn.foldedReply}`);
}

const matchesTitle = ({ title }) => terms.length > 0 && hasEveryTerm(fold(title));

/** Whether a turn passes the filters other than the search. A moment gives its own cause. */
function matchesFilters(turn, cause = turn.cause) {
  const conversation = conversations.get(turn.conversation);
  return Object.entries(filters).every(([name, value]) =>
    name === "trouble"
      ? value === cause || value === turn.setbacks?.[0]
      : value === (turn[name] ?? conversation[name]),
  );
}

const matches = (turn) => matchesFilters(turn) && matchesSearch(turn);
