// The `/mood` command. It acts on the asker's own window, and lets the owner teach phrases.

/** @import { Origin, Person, Plugin, TaughtPhrase } from "./types.js" */
import { Refusal, requestTimeout } from "./bridge.js";
import { OWNER } from "./people.js";
import { clearWindows } from "./turns.js";

const USAGE = [
  "/mood shows how your recent messages are read, and why.",
  "/mood right or /mood wrong gives your verdict. You can say how you feel: /mood wrong annoyed.",
  "/mood reset forgets the reading. /mood off stops it in every chat, and /mood on starts it again.",
  'The owner also has /mood teach "no spoons left" tired, /mood taught and /mood forget.',
].join("\n");
const OPTED_OUT = "Your messages are not being read. /mood on starts it again.";
const HOW_TO_TEACH = 'Put the phrase in quotes, then the mood: /mood teach "no spoons left" tired';
const PHRASES = "/v1/phrases";
// Phones turn straight quotes into those of the keyboard's language.
const QUOTED = /^["'“”„‘’«»「](.*)["'“”‘’«»」](.*)$/s;
const TAKING_WORDS = ["wrong", "teach", "forget"];
const FOR_THE_OWNER = ["teach", "taught", "forget"];

/** @type {Record<string, (plugin: Plugin, person: Person, words: string) => Promise<string>>} */
const SUBCOMMANDS = {
  async ""(plugin, person) {
    const { optOuts, windows, settings } = plugin;
    const refusal = refusalIfShared(plugin, person, "sentiment mood");
    if (refusal) return refusal;
    if (optOuts.has(person.who)) return OPTED_OUT;
    const text = await windows.explain(person.windowId);
    return settings.observeOnly ? `${text}\nObserving only: answers are not being changed.` : text;
  },

  async reset({ conversations, windows }, { windowId }) {
    conversations.dropReadings((id) => id === windowId);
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

  wrong: (plugin, person, words) =>
    giveVerdict(plugin, person, { verdict: "wrong", actual: words || undefined }),

  async teach({ bridge }, _person, words) {
    const [, phrase, mood = ""] = QUOTED.exec(words) ?? [];
    if (!mood.trim()) return HOW_TO_TEACH;
    const taught = await bridge.call("POST", PHRASES, requestTimeout(), { phrase, mood });
    return `Taught: ${describe(taught)}`;
  },

  async taught(plugin, person) {
    const refusal = refusalIfShared(plugin, person, "sentiment teach --list");
    if (refusal) return refusal;
    const { phrases } = await plugin.bridge.call("GET", PHRASES, requestTimeout());
    return phrases.map(describe).join("\n") || "Nothing has been taught.";
  },

  async forget({ bridge }, _person, words) {
    if (!words) return USAGE;
    const query = new URLSearchParams({ phrase: QUOTED.exec(words)?.[1] ?? words });
    const forgotten = await bridge.call("DELETE", `${PHRASES}?${query}`, requestTimeout());
    return `Forgotten: "${forgotten.phrase}"`;
  },
};

/**
 * @param {Plugin} plugin
 * @param {Origin} origin
 * @param {string} [args]
 */
export async function answerMood(plugin, origin, args = "") {
  const [, first = "", words = ""] = /^(\w*)[\s,:]*(.*)$/s.exec(args.trim()) ?? [];
  const name = first.toLowerCase();
  const subcommand = Object.hasOwn(SUBCOMMANDS, name) ? SUBCOMMANDS[name] : undefined;
  if (!subcommand || (words && !TAKING_WORDS.includes(name))) return USAGE;
  const person = plugin.people.identify(origin);
  if (!person) return "This channel does not say who you are, so your messages are not read.";
  if (FOR_THE_OWNER.includes(name) && person.who !== OWNER) {
    return "Only the owner can teach, list or forget phrases.";
  }
  try {
    return await subcommand(plugin, person, words);
  } catch (error) {
    if (error instanceof Refusal && [400, 422].includes(error.status)) return error.message;
    plugin.outages.failed(error);
    return "That did not work: the sentiment service is not answering. Please try again later.";
  }
}

/**
 * Web chat, Slack and Telegram copy a command's answer into the session's transcript.
 * @param {Plugin} plugin
 * @param {Person} person
 * @param {string} command What shows the same in a terminal.
 */
function refusalIfShared({ privacy }, person, command) {
  const why = privacy.whyShared(person);
  if (!why) return undefined;
  const refusal = "That is private, and others could read it in this session.";
  if (person.who !== OWNER) return `${refusal} It needs a direct chat with a session of its own.`;
  return `${refusal} ${why} Run \`${command}\` instead. \`sentiment doctor\` may name a fix.`;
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
  conversations.dropReadings((id) => id === person.windowId);
  return "Thanks, corrected.";
}

function describe(/** @type {TaughtPhrase} */ { phrase, mood }) {
  return `"${phrase}" means ${mood}`;
}
