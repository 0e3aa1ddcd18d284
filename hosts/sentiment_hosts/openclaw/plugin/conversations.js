// Ties each of OpenClaw's runs to the person whose message started it.

/** @import { Inbound, Person, Reading } from "./types.js" */
import { Recent } from "./recent.js";

/**
 * @typedef {object} Speaker What is known of one person in one session.
 * @property {object} floor Stays their session's floor until somebody else speaks there.
 * @property {Unanswered} [latest]
 *
 * @typedef {object} Unanswered A message that no turn has answered yet.
 * @property {Inbound} inbound
 * @property {boolean} [heldBack] It waits for its turn to start before it is published.
 * @property {Promise<Reading | undefined>} [reading]
 *
 * @typedef {object} Run
 * @property {Person} [person]
 * @property {object} [floor]
 * @property {boolean} [scheduled] A heartbeat or a cron job.
 * @property {string} sessionKey
 * @property {number} [failuresInARow]
 * @property {boolean} [stopped]
 */

export class Conversations {
  /** @type {Recent<{who?: string}>} */
  #floors = new Recent();
  /** @type {Recent<Speaker>} */
  #speakers = new Recent();
  /** @type {Recent<Run>} */
  runs = new Recent();
  /** @type {Recent<string>} The id of the run that is under way, by session. */
  running = new Recent();
  /** @type {Recent<{agent?: string, model?: string}>} Who last answered a person, by session. */
  answerers = new Recent();
  /** @type {Recent<true>} The sessions whose history may hold a hint that still stands. */
  hinted = new Recent();

  /** Note that somebody spoke in a session, even if it cannot be told who. */
  takeFloor(/** @type {string} */ sessionKey, /** @type {string | undefined} */ who) {
    const held = this.#floors.get(sessionKey);
    const floor = held && held.who === who ? held : { who };
    this.#floors.set(sessionKey, floor);
    return floor;
  }

  /** @returns {Speaker} */
  heard(/** @type {Person} */ person) {
    const floor = this.takeFloor(person.sessionKey, person.who);
    const speaker = Object.assign(this.speaker(person) ?? {}, { floor });
    this.#speakers.set(person.windowId, speaker);
    return speaker;
  }

  speaker(/** @type {Person} */ { windowId }) {
    return this.#speakers.get(windowId);
  }

  /**
   * OpenClaw steers a message that arrives during a run into that run. After somebody else's,
   * the run no longer acts for one person.
   * @param {Run | undefined} run
   */
  solePerson(run) {
    const held = run?.person && this.#floors.get(run.person.sessionKey) === run.floor;
    return held ? run.person : undefined;
  }

  /** Drop the readings held for some windows, and list those windows. */
  forget(/** @type {(windowId: string) => boolean} */ chosen) {
    const speakers = [...this.#speakers].filter(([windowId]) => chosen(windowId));
    for (const [, { latest }] of speakers) delete latest?.reading;
    return speakers.map(([windowId]) => windowId);
  }
}
