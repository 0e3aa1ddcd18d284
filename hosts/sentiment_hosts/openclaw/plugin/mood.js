// The `/mood` command. Everything here is about the asker's own window and nobody else's.

/** @import { Origin, Person, Plugin } from "./types.js" */
import { Refusal } from "./bridge.js";
import { clearWindows } from "./turns.js";

const USAGE = [
  "/mood shows how your recent messages are read, and why.",
  "/mood right or /mood wrong gives your verdict. You can say how you feel: /mood wrong annoyed.",
  "/mood reset forgets the reading. /mood off stops it in every chat, and /mood on starts it again.",
].join("\n");
const PRIVATE = "A reading is private. Send /mood in a direct chat of your own.";
const OPTED_OUT = "Your messages are not being read. /mood on starts it again.";

/** @type {Record<string, (plugin: Plugin, person: Person, actual?: string) => Promise<string>>} */
const ACTIONS = {
  async ""({ audience, optOuts, windows, settings }, person) {
    if (!audience.isAlone(person)) return PRIVATE;
    if (optOuts.has(person.who)) return OPTED_OUT;
    const text = await windows.explain(person.windowId);
    return settings.observeOnly ? `${text}\nObserving only: answers are not being changed.` : text;
  },

  async reset({ conversations, windows }, { windowId }) {
    conversations.forget((id) => id === windowId);
    await windows.reset(windowId);
    return "Your reading in this chat is forgotten.";
  },

  async off(plugin, person) {
    await plugin.optOuts.add(person.who);
    try {
      await clearWindows(plugin, plugin.people.belongingTo(person));
      return `${OPTED_OUT} What was read is forgotten.`;
    } catch {
      return `${OPTED_OUT} The service is not answering, so what was read will expire by itself.`;
    }
  },

  async on({ optOuts }, person) {
    await optOuts.remove(person.who);
    return "Your messages are being read. /mood off stops it.";
  },

  right: (plugin, person) => giveVerdict(plugin, person, { verdict: "right" }),
  wrong: (plugin, person, actual) => giveVerdict(plugin, person, { verdict: "wrong", actual }),
};

/**
 * @param {Plugin} plugin
 * @param {Origin} origin
 * @param {string} [args]
 */
export async function answerMood(plugin, origin, args = "") {
  const [name = "", ...rest] = args
    .trim()
    .toLowerCase()
    .split(/[\s,:]+/);
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined;
  if (!action || (rest.length && name !== "wrong")) return USAGE;
  const person = plugin.people.identify(origin);
  if (!person) return "This channel does not say who you are, so your messages are not read.";
  try {
    return await action(plugin, person, rest.join(" ") || undefined);
  } catch (error) {
    if (error instanceof Refusal && [400, 422].includes(error.status)) return error.message;
    plugin.outages.failed(error);
    return "That did not work: the sentiment service is not answering. Please try again later.";
  }
}

/**
 * The answer says nothing of the reading, so it can be given in a group.
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {{verdict: "right" | "wrong", actual?: string}} feedback
 */
async function giveVerdict({ conversations, optOuts, windows }, person, feedback) {
  if (optOuts.has(person.who)) return OPTED_OUT;
  await windows.giveFeedback(person.windowId, feedback);
  if (feedback.verdict === "right") return "Thanks, noted.";
  conversations.forget((id) => id === person.windowId);
  return "Thanks, corrected.";
}
