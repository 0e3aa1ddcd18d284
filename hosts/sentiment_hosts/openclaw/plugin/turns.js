// Gives each turn its hint, and clears the windows of a session that ends.

/** @import { AgentEvent, Person, Plugin, TurnContext } from "./types.js" */
/** @import { Speaker } from "./conversations.js" */
import { publishHeldMessage } from "./messages.js";

// A copy of the engine's WITHDRAWAL, because it is needed while the service is down too.
const WITHDRAWAL =
  "[Note for this turn, from Sentiment Archaeology] Earlier notes no longer apply.";
export const BUILT_IN_RUNTIME = "openclaw";
const CLEARING_REASONS = ["new", "reset", "deleted"];

/**
 * Give the model this turn's hint, if a person started the turn and the reading comes in time.
 * It goes beside their message, since a changed system prompt restarts Claude CLI and Codex.
 * @param {Plugin} plugin
 * @param {TurnContext} context
 * @param {any[]} [history] It may already hold this turn's message.
 */
export async function startTurn(plugin, context, history = []) {
  const { people, conversations } = plugin;
  const { runId = "", sessionKey = "", trigger, inputProvenance, agentId, modelId } = context;
  const fromOutside = !inputProvenance || inputProvenance.kind === "external_user";
  const byPerson = trigger === "user" && fromOutside;
  const person = people.identify(context);
  const sender = person && conversations.speaker(person);
  // In web chat a run takes the id of the message that started it.
  if (!fromOutside && sender?.latest?.inbound.messageId === runId) delete sender.latest;
  const speaker = byPerson ? sender : undefined;
  const scheduled = trigger === "cron" || trigger === "heartbeat";

  const answers = speaker ? { person, streak: speaker.streak } : { scheduled };
  if (runId) conversations.runs.set(runId, { sessionKey, ...answers });
  conversations.running.set(sessionKey, runId);
  if (!byPerson) return undefined;
  if (speaker) conversations.lastAnswerer.set(sessionKey, { agent: agentId, model: modelId });

  const hint = person && speaker && (await hintFor(plugin, person, speaker));
  // A hint that stays in a shared session's history would show a mood to whoever speaks next.
  if (!hint || (plugin.privacy.whyShared(person) && (await keepsHints(plugin, context)))) {
    // What the history holds is not known in a session's first turn after the gateway starts.
    const hasHistory = history.some((message) => message.role === "assistant");
    const hintStands =
      conversations.hinted.get(sessionKey) ??
      (hasHistory && !plugin.settings.observeOnly && (await keepsHints(plugin, context)));
    conversations.hinted.set(sessionKey, false);
    return hintStands ? note(WITHDRAWAL) : undefined;
  }
  conversations.hinted.set(sessionKey, true);
  return note(hint);
}

/**
 * @param {Plugin} plugin
 * @param {AgentEvent} event
 */
export function noteEndOfRun({ conversations }, { runId, stream, data }) {
  const { sessionKey = "" } = conversations.runs.get(runId) ?? {};
  const ended = stream === "lifecycle" && (data.phase === "end" || data.phase === "error");
  if (ended && conversations.running.get(sessionKey) === runId) {
    conversations.running.delete(sessionKey);
  }
}

/**
 * OpenClaw's own runtime leaves a hint out of later turns. The others keep it in their history.
 * @param {Plugin} plugin
 * @param {{runId: string, harnessId?: string}} output
 */
export function noteRuntime({ conversations }, { runId, harnessId }) {
  const person = conversations.runs.get(runId)?.person;
  if (person && harnessId === BUILT_IN_RUNTIME) conversations.hinted.set(person.sessionKey, false);
}

/**
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {Speaker} speaker
 */
async function hintFor(plugin, person, speaker) {
  const { optOuts, outages, settings, windows } = plugin;
  publishHeldMessage(plugin, person, speaker);
  const pushed = speaker.latest?.reading;
  delete speaker.latest;
  if (optOuts.has(person.who)) return undefined;
  const reading = outages.within(settings.deadlineMs, pushed ?? windows.read(person.windowId));
  return settings.observeOnly ? undefined : (await reading)?.hint;
}

/**
 * @param {Plugin} plugin
 * @param {TurnContext} context
 */
async function keepsHints(plugin, context) {
  return (await plugin.runtimeOf(context)) !== BUILT_IN_RUNTIME;
}

function note(/** @type {string} */ text) {
  return { prependContext: text };
}

/**
 * Clear everybody's window in a session that was started afresh.
 * @param {Plugin} plugin
 * @param {{sessionKey?: string, reason?: string}} ending
 */
export async function endSession(plugin, { sessionKey, reason = "" }) {
  if (!sessionKey || !CLEARING_REASONS.includes(reason)) return;
  plugin.conversations.hinted.set(sessionKey, false);
  const cleared = clearWindows(plugin, plugin.people.inSession(sessionKey));
  await plugin.outages.watch(cleared);
}

/**
 * @param {Plugin} plugin
 * @param {(windowId: string) => boolean} chosen
 */
export async function clearWindows({ conversations, windows }, chosen) {
  const known = conversations.dropReadings(chosen);
  // The service can also hold windows from before the gateway's last start.
  const clearOlder = async () => {
    const older = (await windows.list()).filter((id) => chosen(id) && !known.includes(id));
    await Promise.all(older.map((id) => windows.reset(id)));
  };
  await Promise.all([...known.map((id) => windows.reset(id)), clearOlder()]);
}
