// Points the model's calls of our MCP tools at the person that it is answering, and nobody else.

/** @import { Plugin } from "./types.js" */
/** @import { Run } from "./conversations.js" */
import { addMood, isMemoryWrite, mayKeepMood } from "./memory.js";
import { OWNER } from "./people.js";
import { isGroup } from "./session-privacy.js";

const STATELESS = ["analyze_messages"];
const PERSONAL = [
  "push_message",
  "get_state",
  "get_strategy",
  "reset_window",
  "give_feedback",
  "explain_state",
];
const STORING = ["store_memory", "get_memory_fields"];
const RECALLING = ["find_memories", "summarize_memories"];
const CONFIGURING = ["register_extractor", "remove_extractor"];
const REACHING_SESSIONS = /(?:^|__)(sessions_(?:history|search|list|send))$/;
const SCRATCHPAD = /\bSCRATCHPAD\.md\b/i;
const PLACE_PARAMETERS = ["path", "file_path", "filePath", "command"];
// Nothing is ever published here, so a memory stored under it gets no emotion fields.
const EMPTY_WINDOW = "openclaw|nobody";

/**
 * OpenClaw blocks the call if this hook fails, which is right for our tools and for no other.
 * @param {Plugin} plugin
 * @param {{toolName: string, params: Record<string, unknown>}} call
 * @param {string} [runId]
 */
export async function prepareToolCall(plugin, { toolName, params }, runId = "") {
  const run = plugin.conversations.runs.get(runId);
  const [server, tool = ""] = toolName.split("__").slice(-2);
  if (server === plugin.settings.mcpServer && tool) return guardOwnTool(plugin, tool, run);
  const sessionTool = REACHING_SESSIONS.exec(toolName)?.[1];
  if (run && sessionTool) return guardSessions(plugin, sessionTool, params, run);
  const namesScratchpad = PLACE_PARAMETERS.some((name) => SCRATCHPAD.test(String(params[name])));
  if (run && namesScratchpad && plugin.conversations.mayServeGuest(run)) {
    return refuse("That file describes somebody else.");
  }
  if (!isMemoryWrite(tool)) return undefined;
  return plugin.outages.watch(addMood(plugin, params, run));
}

/**
 * A tool's result stays in the transcript, where the model sees it as it answers the next person.
 * So a tool that returns a mood or a memory needs a session that nobody else can join.
 * @param {Plugin} plugin
 * @param {string} tool
 * @param {Run | undefined} run
 */
function guardOwnTool(plugin, tool, run) {
  const { conversations, optOuts, privacy } = plugin;
  if (STATELESS.includes(tool)) return undefined;
  const person = conversations.solePerson(run);
  // Heartbeats and cron jobs act for the owner, except in a session where a guest spoke last.
  const isOwnersJob = run?.scheduled && !conversations.mayServeGuest(run);
  const caller = isOwnersJob ? { who: OWNER, sessionKey: run.sessionKey } : person;
  const whyShared = caller ? privacy.whyShared(caller) : "It is not known who is asking.";
  if (STORING.includes(tool)) {
    const withMood = person && !whyShared && mayKeepMood(plugin, person);
    return inWindow(withMood ? person.windowId : EMPTY_WINDOW);
  }
  if (CONFIGURING.includes(tool) || RECALLING.includes(tool)) {
    if (caller?.who !== OWNER) return refuse("Only the owner can use this.");
    if (RECALLING.includes(tool)) return whyShared ? refuseAsShared(whyShared) : undefined;
    return privacy.mayBeAGroup(caller) ? refuse("This cannot be used in a group.") : undefined;
  }
  // The rest includes OpenClaw's tools for MCP resources and prompts, which can name any session.
  if (!PERSONAL.includes(tool)) return refuse("This is not available through OpenClaw.");
  if (!person) return refuse("This turn does not answer one known person, so there is no reading.");
  if (whyShared) return refuseAsShared(whyShared);
  if (optOuts.has(person.who)) return refuse("There is no reading. Answer as usual.");
  return inWindow(person.windowId);
}

/**
 * By default OpenClaw's own tools can read or question any session from any other, and it may hold
 * readings. So a guest is kept from every session that may be somebody's private one. So is the
 * owner in a shared session, where the copy would stay. Turning `includeTools` off is not enough:
 * OpenClaw still returns the results of nested calls and the answers to `/mood`.
 * @param {Plugin} plugin
 * @param {string} tool
 * @param {Record<string, unknown>} params
 * @param {Run} run
 */
function guardSessions({ conversations, privacy }, tool, params, run) {
  const forGuest = conversations.mayServeGuest(run);
  const caller = run.person ?? { who: OWNER, sessionKey: run.sessionKey };
  const whyShared = privacy.whyShared(caller);
  if (!forGuest && (!whyShared || tool === "sessions_send")) return undefined;
  if (tool === "sessions_list") return { params: { messageLimit: 0, includeLastMessage: false } };
  if (tool === "sessions_send") {
    // Not even a group: the run that this starts there would not be known as the guest's.
    const isAllowed = conversations.isGuestsSubagent(String(params.sessionKey), run);
    return isAllowed ? undefined : refuse("A guest can send only to their own subagents.");
  }
  const sessionKey = String(params.sessionKey || run.sessionKey);
  const isOpenSubagent = forGuest
    ? conversations.isGuestsSubagent(sessionKey, run)
    : sessionKey.includes(":subagent:");
  const isOpen = isGroup(sessionKey) || isOpenSubagent;
  if (isOpen || sessionKey === run.sessionKey) return { params: { sessionKey } };
  if (!forGuest && whyShared) return refuseAsShared(whyShared);
  return refuse("A guest can read only this session and those of groups.");
}

function refuseAsShared(/** @type {string} */ why) {
  return refuse(`Others could read the result in this session, so it is withheld. ${why}`);
}

function inWindow(/** @type {string} */ windowId) {
  return { params: { session_id: windowId } };
}

function refuse(/** @type {string} */ blockReason) {
  return { block: true, blockReason };
}
