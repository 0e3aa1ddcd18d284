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
// These reach past one window: they change how everybody is read, or show stored moods.
const OWNERS = ["register_extractor", "remove_extractor", "find_memories", "summarize_memories"];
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
  if (!isMemoryWrite(tool)) return undefined;
  return plugin.outages.watch(addMood(plugin, params, run));
}

/**
 * @param {Plugin} plugin
 * @param {string} tool
 * @param {Run | undefined} run
 */
function guardOwnTool(plugin, tool, run) {
  const person = plugin.conversations.solePerson(run);
  if (STATELESS.includes(tool)) return undefined;
  if (STORING.includes(tool)) {
    return inWindow(person && mayKeepMood(plugin, person) ? person.windowId : EMPTY_WINDOW);
  }
  if (OWNERS.includes(tool)) {
    const allowed = run?.scheduled || (person?.who === OWNER && person.alone);
    return allowed ? undefined : refuse("Only the owner can use this, and not in a group.");
  }
  // The rest includes OpenClaw's tools for MCP resources and prompts, which can name any session.
  if (!PERSONAL.includes(tool)) return refuse("This is not available through OpenClaw.");
  if (!person) return refuse("This turn does not answer one known person, so there is no reading.");
  if (plugin.optOuts.has(person)) return refuse("There is no reading. Answer as usual.");
  if (tool === "explain_state" && !person.alone) {
    return refuse("A reading is not explained in a group. They can send /mood in a direct chat.");
  }
  return inWindow(person.windowId);
}

function inWindow(/** @type {string} */ windowId) {
  return { params: { session_id: windowId } };
}

function refuse(/** @type {string} */ blockReason) {
  return { block: true, blockReason };
}
