// Publishes what happens without words: a stopped run, a refused tool, a series of failing tools.

/** @import { Action, AgentEvent, Person, Plugin } from "./types.js" */
/** @import { Run } from "./conversations.js" */
import { randomUUID } from "node:crypto";
import { OWNER, idPart } from "./people.js";

// Counted here, since a record that goes straight to Kafka must already stand for the whole series.
const FAILURES_IN_A_ROW = 3;
const DENY_COMMAND = /^\s*\/approve(?:@\w+)?\s+(?:(\S+)\s+deny|deny\s+(\S+))\s*$/i;
// No field tells a person's refusal from a policy's, so this goes by OpenClaw's fixed wordings.
const REFUSED =
  /^(?:Exec denied \([^)]*?id=([\w-]+), user-denied\)|Denied by user|OpenClaw user denied)/;
// People may type only the first characters of an approval's id.
const SHORT_ID_LENGTH = 8;

/**
 * @param {Plugin} plugin
 * @param {AgentEvent} event
 */
export function onAgentEvent(plugin, { runId, stream, data }) {
  const run = plugin.conversations.runs.get(runId);
  const person = plugin.conversations.solePerson(run);
  if (!run || !person || run.stopped) return;
  if (stream === "tool" && data.phase === "result") onToolResult(plugin, person, run, data);
  if (stream === "lifecycle" && data.aborted) {
    run.stopped = true;
    // A chat's stop gives "aborted". Timeouts and restarts have reasons of their own.
    const byOperator = data.stopReason === "rpc" || data.stopReason === "stop";
    if (byOperator ? person.who === OWNER : data.stopReason === "aborted") {
      publish(plugin, person, "interrupt", runId);
    }
  }
}

/**
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {string} content
 * @returns {boolean} Whether the message was a refusal.
 */
export function publishIfDenial(plugin, person, content) {
  const [, first, second] = DENY_COMMAND.exec(content) ?? [];
  const approvalId = first ?? second;
  if (approvalId) publish(plugin, person, "refusal", approvalId.slice(0, SHORT_ID_LENGTH));
  return Boolean(approvalId);
}

/**
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {Run} run
 * @param {Record<string, any>} call
 */
function onToolResult(plugin, person, run, { isError, result, parentToolCallId }) {
  // A call that `tool_call` makes is reported again as that call's own result.
  if (parentToolCallId) return;
  const { aggregated, error, reason, exitCode } = result?.details ?? {};
  const refusal = isError && REFUSED.exec(String(aggregated ?? error ?? reason ?? result));
  if (refusal) {
    run.failuresInARow = 0;
    // Only the owner can refuse from outside the chat. A guest types `/approve ID deny` instead.
    const cause = refusal[1]?.slice(0, SHORT_ID_LENGTH) ?? randomUUID();
    if (person.who === OWNER) publish(plugin, person, "refusal", cause);
    return;
  }
  run.failuresInARow = isError || exitCode ? (run.failuresInARow ?? 0) + 1 : 0;
  if (run.failuresInARow < FAILURES_IN_A_ROW) return;
  run.failuresInARow = 0;
  publish(plugin, person, "tool_failure", randomUUID());
}

/**
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {Action["action"]} action
 * @param {string} cause Goes into the record's id, so that the service drops a second report of it.
 */
function publish({ optOuts, outages, windows }, { who, windowId }, action, cause) {
  if (optOuts.has(who)) return;
  const id = idPart(`${action}:${cause}`);
  void outages.watch(windows.publish({ type: "action", session_id: windowId, action, id }));
}
