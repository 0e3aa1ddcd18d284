// Points the model's calls of our MCP tools at the person that it is answering, and nobody else.

/** @import { Plugin } from "./types.js" */
/** @import { Run } from "./conversations.js" */
import { addMood, isMemoryWrite, mayKeepMood } from "./memory.js";
import { OWNER } from "./people.js";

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
// Nothing is ever published here, so a memory stored under it gets no emotion fields.
const EMPTY_WINDOW = "openclaw|nobody";
const SHARED = "Others share this session, so it shows no mood. They can send /mood in private.";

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
  if (!isMemoryWrite(tool)) return undefined;
  return plugin.outages.watch(addMood(plugin, params, run));
}

/**
 * A tool's result stays in the transcript, where the model sees it as it answers the next person.
 * So a tool that returns a mood needs a transcript that is one person's own.
 * @param {Plugin} plugin
 * @param {string} tool
 * @param {Run | undefined} run
 */
function guardOwnTool(plugin, tool, run) {
  const { audience, conversations, optOuts } = plugin;
  const person = conversations.solePerson(run);
  const inPrivate = person && audience.hasOwnTranscript(person);
  const unattended = run?.scheduled && !audience.hasGuests(run.sessionKey);
  if (STATELESS.includes(tool)) return undefined;
  if (STORING.includes(tool)) {
    return inWindow(inPrivate && mayKeepMood(plugin, person) ? person.windowId : EMPTY_WINDOW);
  }
  if (RECALLING.includes(tool)) {
    const allowed = unattended || (inPrivate && person.who === OWNER);
    return allowed ? undefined : refuse("Only the owner can use this, in a session of their own.");
  }
  if (CONFIGURING.includes(tool)) {
    const allowed = unattended || (person?.who === OWNER && audience.isAlone(person));
    return allowed ? undefined : refuse("Only the owner can use this, and not in a group.");
  }
  // The rest includes OpenClaw's tools for MCP resources and prompts, which can name any session.
  if (!PERSONAL.includes(tool)) return refuse("This is not available through OpenClaw.");
  if (!person) return refuse("This turn does not answer one known person, so there is no reading.");
  if (!inPrivate) return refuse(SHARED);
  if (optOuts.has(person.who)) return refuse("There is no reading. Answer as usual.");
  return inWindow(person.windowId);
}

function inWindow(/** @type {string} */ windowId) {
  return { params: { session_id: windowId } };
}

function refuse(/** @type {string} */ blockReason) {
  return { block: true, blockReason };
}
