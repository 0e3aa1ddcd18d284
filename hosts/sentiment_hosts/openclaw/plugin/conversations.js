// Ties each of OpenClaw's runs to the person whose message started it.

/** @import { Inbound, Person, Reading } from "./types.js" */
import { BoundedMap } from "./bounded-map.js";
import { OWNER } from "./people.js";

/**
 * @typedef {{who?: string}} Streak An unbroken series of one sender's messages in a session. It is
 *   compared by identity, so a sender who speaks again after somebody else has a new one.
 *
 * @typedef {object} Speaker What is known of one person in one session.
 * @property {Streak} streak The one that their latest message belongs to.
 * @property {Unanswered} [latest]
 *
 * @typedef {object} Unanswered A message that no turn has answered yet.
 * @property {Inbound} inbound
 * @property {boolean} [heldBack] It waits for its turn to start before it is published.
 * @property {Promise<Reading | undefined>} [reading]
 *
 * @typedef {object} Run
 * @property {Person} [person] Whose message started it.
 * @property {Streak} [streak] The one that this message belongs to.
 * @property {boolean} [scheduled] A heartbeat or a cron job.
 * @property {string} sessionKey
 * @property {number} [failuresInARow]
 * @property {boolean} [stopped]
 */

export class Conversations {
  /** @type {BoundedMap<Streak>} The current one, by session. */
  #streaks = new BoundedMap();
  /** @type {BoundedMap<Speaker>} By window. */
  #speakers = new BoundedMap();
  /** @type {BoundedMap<{parentKey: string, forGuest: boolean}>} By the subagent's session. */
  #subagents = new BoundedMap();
  /** @type {BoundedMap<Run>} By the run's id. */
  runs = new BoundedMap();
  /** @type {BoundedMap<string>} The id of the run that is under way, by session. */
  running = new BoundedMap();
  /** @type {BoundedMap<{agent?: string, model?: string}>} Who last answered, by session. */
  lastAnswerer = new BoundedMap();
  /** @type {BoundedMap<boolean>} Whether each session's history may hold a hint that still stands. */
  hinted = new BoundedMap();

  /** Note that somebody spoke in a session, even if it cannot be told who. */
  noteSender(/** @type {string} */ sessionKey, /** @type {string | undefined} */ who) {
    const current = this.#streaks.get(sessionKey);
    const streak = current && current.who === who ? current : { who };
    this.#streaks.set(sessionKey, streak);
    return streak;
  }

  /** A subagent works for whoever spoke last in the session that started it. */
  noteSubagent(/** @type {string} */ sessionKey, /** @type {string} */ parentKey = "") {
    this.#subagents.set(sessionKey, { parentKey, forGuest: this.#heedsGuest(parentKey) });
  }

  /**
   * Whether a run may be following a guest's orders. That includes a run with no person of its own,
   * such as a subagent's, or a heartbeat that the end of a guest's command has woken.
   * @param {Run} run
   */
  mayServeGuest(run) {
    if (run.person) return this.solePerson(run)?.who !== OWNER;
    return this.#heedsGuest(run.sessionKey);
  }

  #heedsGuest(/** @type {string} */ sessionKey) {
    // An isolated heartbeat runs under a key of its own, but still answers into the chat.
    const chatKey = sessionKey.replace(/:heartbeat$/, "");
    const streak = this.#streaks.get(sessionKey) ?? this.#streaks.get(chatKey);
    if (streak) return streak.who !== OWNER;
    // A subagent of unknown origin may be one from before the gateway's last start.
    return this.#subagents.get(sessionKey)?.forGuest ?? sessionKey.includes(":subagent:");
  }

  /** Whether a session is a subagent that the run's own session started for a guest. */
  isGuestsSubagent(/** @type {string} */ sessionKey, /** @type {Run} */ run) {
    const subagent = this.#subagents.get(sessionKey);
    return subagent?.parentKey === run.sessionKey && subagent.forGuest;
  }

  /** @returns {Speaker} */
  noteMessageFrom(/** @type {Person} */ person) {
    const streak = this.noteSender(person.sessionKey, person.who);
    const speaker = Object.assign(this.speaker(person) ?? {}, { streak });
    this.#speakers.set(person.windowId, speaker);
    return speaker;
  }

  speaker(/** @type {Person} */ { windowId }) {
    return this.#speakers.get(windowId);
  }

  /**
   * The one person whom a run answers. OpenClaw adds a message that arrives during a run to that
   * run, so there is no such person once somebody else has spoken.
   * @param {Run | undefined} run
   */
  solePerson(run) {
    const unbroken = run?.person && this.#streaks.get(run.person.sessionKey) === run.streak;
    return unbroken ? run.person : undefined;
  }

  /** Drop the readings that wait for a turn in some windows, and list those windows. */
  dropReadings(/** @type {(windowId: string) => boolean} */ chosen) {
    const speakers = [...this.#speakers].filter(([windowId]) => chosen(windowId));
    for (const [, { latest }] of speakers) delete latest?.reading;
    return speakers.map(([windowId]) => windowId);
  }
}
