// Publishes what people say, and the replies. The service decides which words are a person's own.

/** @import { Inbound, Origin, Person, Plugin } from "./types.js" */
/** @import { Speaker } from "./conversations.js" */
import { randomUUID } from "node:crypto";
import { hearApproval } from "./actions.js";
import { OPERATOR_CHANNEL, OWNER, part } from "./people.js";

// A turn that waited in a queue for longer than this asks for the reading again.
const FRESH_MS = 60_000;
// What follows these is a verdict, or may be a secret.
const NEVER_SENT = /^\s*\/(mood|bash|(config|debug|mcp):?\s+set)(?![\w/-])/i;
// What follows these belongs to the new session, so it must come after the window is cleared.
const STARTS_AFRESH = /^\s*\/(new|reset)(?![\w/-])/i;
// The ids of the web chat messages that OpenClaw itself sends into a run.
const OPENCLAWS_OWN = /^(progress-card-refresh:|talk-)/;

/**
 * OpenClaw does not wait for this hook, so it must not pause before the reading is where the
 * turn looks for it.
 * @param {Plugin} plugin
 * @param {Origin} origin
 * @param {Inbound} inbound
 */
export function hearMessage(plugin, origin, inbound) {
  const { audience, people, conversations, optOuts, outages } = plugin;
  const { sessionKey } = origin;
  const onWebChat = origin.channel === OPERATOR_CHANNEL;
  if (!sessionKey || (onWebChat && OPENCLAWS_OWN.test(inbound.messageId ?? ""))) return;
  const person = people.identify(origin);
  if (person?.who !== OWNER) void outages.watch(audience.noteGuest(sessionKey));
  if (!person) return void conversations.takeFloor(sessionKey, undefined);

  const speaker = conversations.heard(person);
  release(plugin, person, speaker);
  const { content } = inbound;
  if (!content.trim() || NEVER_SENT.test(content) || optOuts.has(person.who)) return;
  if (hearApproval(plugin, person, content)) return;

  // Programs can write to web chat too, and only the start of the turn says that one did.
  const mayBeAProgram = onWebChat && !conversations.running.has(sessionKey);
  const latest = (speaker.latest = { inbound, heldBack: true });
  if (!mayBeAProgram && !STARTS_AFRESH.test(content)) release(plugin, person, speaker);
  setTimeout(() => {
    if (speaker.latest !== latest) return;
    release(plugin, person, speaker);
    delete speaker.latest;
  }, FRESH_MS).unref();
}

/**
 * Publish a person's latest message, if it is still held back.
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {Speaker} speaker
 */
export function release(plugin, person, { latest }) {
  if (!latest?.heldBack || plugin.optOuts.has(person.who)) return;
  latest.heldBack = false;
  latest.reading = pushMessage(plugin, person, latest.inbound);
}

/**
 * Publish a voice message's words, unless the channel has already put them in its text.
 * @param {Plugin} plugin
 * @param {Origin} origin
 * @param {Inbound} voice
 */
export function hearTranscript(plugin, origin, voice) {
  const person = plugin.people.identify(origin);
  const earlier = person && plugin.conversations.speaker(person)?.latest?.inbound;
  const text = earlier && earlier.messageId === voice.messageId ? earlier.content : "";
  if (text.includes(voice.content) || text.includes(JSON.stringify(voice.content))) return;
  const messageId = voice.messageId && `${voice.messageId}:voice`;
  hearMessage(plugin, origin, { ...voice, messageId });
}

/**
 * Publish a reply into the window of the person that it answers.
 * @param {Plugin} plugin
 * @param {{runId: string, assistantTexts: string[]}} output
 */
export function hearReply({ conversations, optOuts, windows, outages }, { runId, assistantTexts }) {
  const person = conversations.runs.get(runId)?.person;
  const content = assistantTexts.join("\n\n").trim();
  if (!person || !content || content === "NO_REPLY" || optOuts.has(person.who)) return;
  const reply = { session_id: person.windowId, content, id: randomUUID() };
  void outages.watch(windows.publish({ ...reply, role: "assistant" }));
}

/**
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {Inbound} inbound
 */
function pushMessage(plugin, person, { content, timestamp, accountId, messageId }) {
  // Events carry this id, so it names the message as its channel does.
  const id = [person.channel, accountId, messageId ?? randomUUID()].filter(Boolean).join(":");
  const reading = plugin.windows.push({
    session_id: person.windowId,
    role: "user",
    content,
    id: part(id),
    timestamp,
    timezone: plugin.people.timezoneOf(person),
    labels: labelsOf(plugin, person),
  });
  return plugin.outages.watch(reading);
}

/**
 * A message comes before its turn's model is chosen. It gets the model whose answer it follows.
 * @param {Plugin} plugin
 * @param {Person} person
 */
function labelsOf({ conversations, defaultModel }, { sessionKey, channel }) {
  const last = conversations.answerers.get(sessionKey);
  const agent = last?.agent ?? /^agent:([^:]+):/.exec(sessionKey)?.[1];
  const model = last?.model ?? defaultModel(agent);
  return { channel: part(channel), model: part(model), ...(agent && { agent: part(agent) }) };
}
