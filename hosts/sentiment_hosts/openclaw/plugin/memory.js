// Adds the SHODH emotion fields to the model's writes to mcp-memory-service.

/** @import { Person, Plugin } from "./types.js" */
import { OWNER } from "./people.js";

/** The memory service's tool for storing, under its current name and its earlier one. */
export function isMemoryWrite(/** @type {string} */ tool) {
  return tool === "memory_store" || tool === "store_memory";
}

/**
 * A memory outlasts the window and the owner reads it, so by default it keeps only their mood.
 * @param {Plugin} plugin
 * @param {Person} person
 */
export function mayKeepMood({ settings, optOuts }, person) {
  const { observeOnly, memoryFields } = settings;
  if (observeOnly || optOuts.has(person.who)) return false;
  return memoryFields === "everyone" || (memoryFields === "owner" && person.who === OWNER);
}

/**
 * @param {Plugin} plugin
 * @param {Record<string, any>} params
 * @param {import("./conversations.js").Run | undefined} run
 * @returns {Promise<{params: Record<string, unknown>} | undefined>} Nothing to leave it as it is.
 */
export async function addMood(plugin, params, run) {
  const { conversations, outages, settings, windows } = plugin;
  const person = conversations.solePerson(run);
  if (!person || !mayKeepMood(plugin, person)) return undefined;

  const metadata = params.metadata ?? {};
  const given = metadata.tags ?? [];
  const tags = typeof given === "string" ? given.split(",").map((tag) => tag.trim()) : given;
  const wellFormed =
    typeof metadata === "object" && !Array.isArray(metadata) && Array.isArray(tags);
  // A memory that is merged or copied brings the mood in which it was first made.
  if (!wellFormed || metadata.emotion) return undefined;

  const mood = await outages.within(settings.deadlineMs, windows.memoryFields(person.windowId));
  if (!mood?.tags.length) return undefined;
  const allTags = [...new Set([...tags, ...mood.tags])].filter(Boolean);
  return { params: { metadata: { ...metadata, ...mood.metadata, tags: allTags } } };
}
