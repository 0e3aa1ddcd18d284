// Publishes what people say, and the replies. The service decides which words are a person's own.

/** @import { Inbound, Origin, Person, Plugin } from "./types.js" */
/** @import { Speaker } from "./conversations.js" */
import { randomUUID } from "node:crypto";
import { publishIfDenial } from "./actions.js";
import { WEB_CHAT, idPart } from "./people.js";

// A turn that waited in a queue for longer than this asks for the reading again.
const FRESH_MS = 60_000;
// What follows these commands is meant for the plugin itself, or may be a secret.
const NEVER_SENT = /^\s*\/(mood|bash|(config|debug|mcp):?\s+set)(?![\w/-])/i;
// What follows these belongs to the new session, so it must come after the window is cleared.
const NEW_SESSION = /^\s*\/(new|reset)(?![\w/-])/i;
// The ids of the web chat messages that OpenClaw itself sends into a run.
const INTERNAL_MESSAGE_ID = /^(progress-card-refresh:|talk-)/;

/**
 * OpenClaw does not await this hook. So this function is synchronous: the promise of the reading
 * must be stored before the turn starts and looks for it.
 * @param {Plugin} plugin
 * @param {Origin} origin
 * @param {Inbound} inbound
 */
export function onMessage(plugin, origin, inbound) {
  const { people, conversations, optOuts } = plugin;
  const { sessionKey } = origin;
  const onWebChat = origin.channel === WEB_CHAT;
  if (!sessionKey || (onWebChat && INTERNAL_MESSAGE_ID.test(inbound.messageId ?? ""))) return;
  const person = people.identify(origin);
  if (!person) return void conversations.noteSender(sessionKey, undefined);

  const speaker = conversations.noteMessageFrom(person);
  publishHeldMessage(plugin, person, speaker);
  const { content } = inbound;
  if (!content.trim() || NEVER_SENT.test(content) || optOuts.has(person.who)) return;
  if (publishIfDenial(plugin, person, content)) return;

  // Programs can write to web chat too, and only the start of the turn says that one did.
  const mayBeAProgram = onWebChat && !conversations.running.has(sessionKey);
  const latest = (speaker.latest = { inbound, heldBack: true });
  if (!mayBeAProgram && !NEW_SESSION.test(content)) publishHeldMessage(plugin, person, speaker);
  setTimeout(() => {
    if (speaker.latest !== latest) return;
    publishHeldMessage(plugin, person, speaker);
    delete speaker.latest;
  }, FRESH_MS).unref();
}

/**
 * Publish a person's latest message, if it is still held back.
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {Speaker} speaker
 */
export function publishHeldMessage(plugin, person, { latest }) {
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
export function onVoiceTranscript(plugin, origin, voice) {
  const person = plugin.people.identify(origin);
  const earlier = person && plugin.conversations.speaker(person)?.latest?.inbound;
  const text = earlier && earlier.messageId === voice.messageId ? earlier.content : "";
  if (text.includes(voice.content) || text.includes(JSON.stringify(voice.content))) return;
  const messageId = voice.messageId && `${voice.messageId}:voice`;
  onMessage(plugin, origin, { ...voice, messageId });
}

/**
 * Publish a reply into the window of the person that it answers.
 * @param {Plugin} plugin
 * @param {{runId: string, assistantTexts: string[]}} output
 */
export function onReply({ conversations, optOuts, windows, outages }, { runId, assistantTexts }) {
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
    id: idPart(id),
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
  const last = conversations.lastAnswerer.get(sessionKey);
  const agent = last?.agent ?? /^agent:([^:]+):/.exec(sessionKey)?.[1];
  const model = last?.model ?? defaultModel(agent);
  return { channel: idPart(channel), model: idPart(model), ...(agent && { agent: idPart(agent) }) };
}
