// The life of a turn: the person's message, the hint, the reply, and the end of the session.

/** @import { Inbound, Origin, Plugin } from "./types.js" */
import { createHmac, randomUUID } from "node:crypto";
import { isGroupSession } from "./people.js";
import { utterances } from "./speech.js";

// A turn that waited in a queue for longer than this asks for the reading again.
const FRESH_MS = 60_000;
const CLEARING_REASONS = ["new", "reset", "deleted"];

/**
 * Publish a message. OpenClaw does not wait for this hook, so it must not pause before the
 * pending reading is where `startTurn` looks.
 * @param {Plugin} plugin
 * @param {Origin} origin
 * @param {Inbound} inbound
 */
export function hearMessage({ people, conversations, optOuts, windows, outages }, origin, inbound) {
  const person = people.identify(origin);
  if (!person) {
    if (origin.sessionKey) conversations.takeFloor(origin.sessionKey, undefined);
    return;
  }
  const speaker = conversations.heard(person);
  if (optOuts.has(person)) return;
  for (const content of utterances(inbound.content)) {
    // A transcript can arrive through two hooks. With one id, it counts once.
    const id = createHmac("sha256", conversations.idKey)
      .update(`${inbound.messageId ?? randomUUID()}\n${content}`)
      .digest("base64url");
    const counted = windows.push({
      session_id: person.windowId,
      role: "user",
      content,
      id,
      timestamp: inbound.timestamp,
      timezone: people.timezoneOf(person),
    });
    const pending = (speaker.pending = outages.watch(counted));
    setTimeout(() => speaker.pending === pending && delete speaker.pending, FRESH_MS).unref();
  }
}

/**
 * Give the model this turn's hint, if a person started the turn and the reading comes in time.
 * @param {Plugin} plugin
 * @param {Origin & {runId?: string, trigger?: string, inputProvenance?: {kind: string}}} context
 */
export async function startTurn(plugin, context) {
  const { people, conversations, optOuts, windows, outages, settings } = plugin;
  const { runId = "", sessionKey = "", trigger, inputProvenance } = context;
  const fromOutside = !inputProvenance || inputProvenance.kind === "external_user";
  const byPerson = trigger === "user" && fromOutside;
  const person = byPerson ? people.identify(context) : undefined;
  const speaker = person && conversations.speaker(person);
  const scheduled = (trigger === "cron" || trigger === "heartbeat") && !isGroupSession(sessionKey);

  const run = speaker ? { person, floor: speaker.floor } : { scheduled };
  if (runId) conversations.runs.set(runId, run);
  if (!speaker || optOuts.has(person)) return undefined;

  const pending = speaker.pending ?? windows.read(person.windowId);
  speaker.pending = undefined;
  const reading = outages.within(settings.deadlineMs, pending);
  const hint = !settings.observeOnly && (await reading)?.hint;
  // The system prompt's tail keeps the cached history valid for as long as the style lasts.
  return hint ? { appendSystemContext: hint } : undefined;
}

/**
 * Publish a reply into the window of the person that it answers.
 * @param {Plugin} plugin
 * @param {{runId: string, assistantTexts: string[]}} output
 */
export function hearReply({ conversations, optOuts, windows, outages }, { runId, assistantTexts }) {
  const person = conversations.runs.get(runId)?.person;
  const content = assistantTexts.join("\n\n").trim();
  if (!person || !content || content === "NO_REPLY" || optOuts.has(person)) return;
  const reply = { session_id: person.windowId, content, id: randomUUID() };
  void outages.watch(windows.publish({ ...reply, role: "assistant" }));
}

/**
 * Clear everybody's window in a session that was started afresh.
 * @param {Plugin} plugin
 * @param {{sessionKey?: string, reason?: string}} ending
 */
export async function endSession(plugin, { sessionKey, reason = "" }) {
  if (!sessionKey || !CLEARING_REASONS.includes(reason)) return;
  const cleared = clearWindows(plugin, plugin.people.inSession(sessionKey));
  await plugin.outages.watch(cleared);
}

/**
 * @param {Plugin} plugin
 * @param {(windowId: string) => boolean} chosen
 */
export async function clearWindows({ conversations, windows }, chosen) {
  const known = conversations.forget(chosen);
  // The service can also hold windows from before the gateway's last start.
  const clearOlder = async () => {
    const older = (await windows.list()).filter((id) => chosen(id) && !known.includes(id));
    await Promise.all(older.map((id) => windows.reset(id)));
  };
  await Promise.all([...known.map((id) => windows.reset(id)), clearOlder()]);
}
