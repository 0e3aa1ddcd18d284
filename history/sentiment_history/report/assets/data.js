// The findings, and the turns that they point to.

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

/** The turn that a `{conversation, turn}` points to, if this report has it. */
function turnAt({ conversation, turn }) {
  if (!conversations.has(conversation)) return undefined;
  const turns = turnsOf(conversation);
  return turns[turn - turns[0].turn];
}

const addressOf = (turn) => `${turn.conversation}-${turn.turn}`;

/** The turn that an address such as "3fa9c2d41b07-7" names, if this report has it. */
function turnWithAddress(address) {
  const [, conversation, turn] = /^(\w+)-(\d+)$/.exec(address.trim()) ?? [];
  return turnAt({ conversation, turn });
}

/** The assistant's part of a turn, unless the previous turn already has it. */
function replyBefore(turn) {
  const isRepeat = turn.follows_own_turn && turnAt({ ...turn, turn: turn.turn - 1 });
  return isRepeat ? {} : { said: turn.assistant_said, ran: turn.assistant_ran };
}

/** The assistant's reply after a turn, if that is the conversation's last. */
function lastReplyAfter(turn) {
  const isLast = turnsOf(turn.conversation).at(-1) === turn;
  return isLast ? conversations.get(turn.conversation).last_reply : "";
}
