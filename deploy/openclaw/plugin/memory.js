// Adds the SHODH emotion fields to the model's writes to mcp-memory-service.

/** @import { Plugin, Reading } from "./types.js" */
import { OWNER } from "./people.js";

/** The service's tool for storing, under its current name and its earlier one. */
export function isMemoryWrite(/** @type {string} */ tool) {
  return tool === "memory_store" || tool === "store_memory";
}

/**
 * A memory outlasts the window and the owner reads it, so by default it keeps only their mood.
 * @param {Plugin} plugin
 * @param {import("./conversations.js").Run | undefined} run
 */
export function mayKeepMood({ settings, conversations, optOuts }, run) {
  const person = conversations.solePerson(run);
  if (!person || settings.observeOnly || optOuts.has(person)) return false;
  const { memoryFields } = settings;
  return memoryFields === "everyone" || (memoryFields === "owner" && person.who === OWNER);
}

/**
 * @param {Record<string, any>} params
 * @param {Reading} reading
 * @returns {Record<string, unknown> | undefined} Nothing if the write should stay as it is.
 */
export function withMood(params, { state }) {
  const metadata = params.metadata ?? {};
  if (typeof metadata !== "object" || Array.isArray(metadata)) return undefined;
  // A memory that is merged or copied brings the mood in which it was first made.
  if (!state.window_size || metadata.emotion) return undefined;
  const given = metadata.tags ?? [];
  const tags = typeof given === "string" ? given.split(",").map((tag) => tag.trim()) : given;
  return {
    metadata: {
      ...metadata,
      emotion: state.emotion,
      emotional_valence: state.valence,
      emotional_arousal: state.arousal,
      tags: [...new Set([...tags, `emotion:${state.emotion}`])].filter(Boolean),
    },
  };
}
