// Publishes what happens without words: a stopped run, a refused tool, a run of failing tools.

/** @import { Action, AgentEvent, Person, Plugin } from "./types.js" */
/** @import { Run } from "./conversations.js" */
import { randomUUID } from "node:crypto";
import { OWNER, part } from "./people.js";

const FAILURES_TO_A_RUN = 3;
const DENY_COMMAND = /^\s*\/approve(?:@\w+)?\s+(?:(\S+)\s+deny|deny\s+(\S+))\s*$/i;
// No field tells a person's refusal from a policy's, so this goes by OpenClaw's fixed wordings.
const REFUSED =
  /^(?:Exec denied \([^)]*?id=([\w-]+), user-denied\)|Denied by user|OpenClaw user denied)/;
// People may type just this much of an approval's id.
const SHORT_ID_LENGTH = 8;

/**
 * @param {Plugin} plugin
 * @param {AgentEvent} event
 */
export function hearAgentEvent(plugin, { runId, stream, data }) {
  const run = plugin.conversations.runs.get(runId);
  const person = plugin.conversations.solePerson(run);
  if (!run || !person || run.stopped) return;
  if (stream === "tool" && data.phase === "result") hearToolResult(plugin, person, run, data);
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
export function hearApproval(plugin, person, content) {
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
function hearToolResult(plugin, person, run, { isError, result, parentToolCallId }) {
  // A call that `tool_call` makes is reported again as that call's own result.
  if (parentToolCallId) return;
  const { aggregated, error, reason, exitCode } = result?.details ?? {};
  const refusal = isError && REFUSED.exec(String(aggregated ?? error ?? reason ?? result));
  if (refusal) {
    // Outside their own chat only the owner is asked. A guest's refusal comes as a command.
    const cause = refusal[1]?.slice(0, SHORT_ID_LENGTH) ?? randomUUID();
    if (person.who === OWNER) publish(plugin, person, "refusal", cause);
    return;
  }
  run.failuresInARow = isError || exitCode ? (run.failuresInARow ?? 0) + 1 : 0;
  if (run.failuresInARow < FAILURES_TO_A_RUN) return;
  run.failuresInARow = 0;
  publish(plugin, person, "tool_failure", randomUUID());
}

/**
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {Action["action"]} action
 * @param {string} cause What is reported twice under one cause counts once.
 */
function publish({ optOuts, outages, windows }, { who, windowId }, action, cause) {
  if (optOuts.has(who)) return;
  const id = part(`${action}:${cause}`);
  void outages.watch(windows.publish({ type: "action", session_id: windowId, action, id }));
}
