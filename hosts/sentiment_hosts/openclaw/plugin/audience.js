// Who else sees a chat's answers, and who else the model answers from the same transcript.

/** @import { HostConfig, Person } from "./types.js" */
import { OPERATOR_CHANNEL, OWNER, ownerNames } from "./people.js";

export class Audience {
  #hostConfig;
  #visited;

  /**
   * @param {() => HostConfig} hostConfig
   * @param {import("./marks.js").Marks} visited The sessions in which a guest has spoken.
   */
  constructor(hostConfig, visited) {
    this.#hostConfig = hostConfig;
    this.#visited = visited;
  }

  /** Remember a guest, in a session whose key does not show who can speak there. */
  async noteGuest(/** @type {string} */ sessionKey) {
    if (isGroup(sessionKey) || isPerSender(sessionKey)) return;
    const mark = this.#mark(sessionKey);
    if (!this.#visited.has(mark)) await this.#visited.add(mark);
  }

  /**
   * Whether it is certain that no group sees the answers. Commands are not told the kind of chat,
   * so this goes by routing.
   * @param {Person} person
   */
  isAlone({ sessionKey, channel }) {
    if (isGroup(sessionKey)) return false;
    if (channel === OPERATOR_CHANNEL || isPerSender(sessionKey)) return true;
    return isInbox(sessionKey) && !this.#groupsJoinInbox();
  }

  /** Whether the model answers only this person from their session's transcript. */
  hasOwnTranscript(/** @type {Person} */ person) {
    const { who, sessionKey, channel } = person;
    // An operator can type into anybody's session.
    if (isPerSender(sessionKey)) return channel !== OPERATOR_CHANNEL && this.isAlone(person);
    return who === OWNER && this.isAlone(person) && !this.hasGuests(sessionKey);
  }

  /** Whether anybody but the owner speaks in a session, or is let in to. */
  hasGuests(/** @type {string} */ sessionKey) {
    if (isGroup(sessionKey) || isPerSender(sessionKey)) return true;
    if (isInbox(sessionKey)) {
      if (this.#groupsJoinInbox()) return true;
      if (!this.#sendersJoinInbox()) return false;
      if (Object.values(this.#hostConfig().channels ?? {}).some(isOpen)) return true;
    }
    return this.#visited.has(this.#mark(sessionKey));
  }

  #groupsJoinInbox() {
    const everythingJoins = this.#hostConfig().session?.scope === "global";
    return everythingJoins || this.#routes().some((route) => route?.groupScope === "main");
  }

  #sendersJoinInbox() {
    const byDefault = this.#hostConfig().session?.dmScope === undefined;
    return byDefault || this.#routes().some((route) => route?.dmScope === "main");
  }

  #routes() {
    const { session, bindings = [] } = this.#hostConfig();
    return [session, ...bindings.map((route) => ("session" in route ? route.session : undefined))];
  }

  /** Until they are listed, the owner counts as a guest. So a new list starts afresh. */
  #mark(/** @type {string} */ sessionKey) {
    return JSON.stringify([sessionKey, ownerNames(this.#hostConfig())]);
  }
}

function isGroup(/** @type {string} */ sessionKey) {
  return /:(group|channel):/.test(sessionKey);
}

function isPerSender(/** @type {string} */ sessionKey) {
  return sessionKey.includes(":direct:");
}

/** An agent's main session, into which OpenClaw routes every direct chat by default. */
function isInbox(/** @type {string} */ sessionKey) {
  return /^(global|agent:[^:]+:[^:]+(:thread:.+)?)$/.test(sessionKey);
}

/**
 * Whether a channel, or one of its accounts, takes direct messages from anybody.
 * @param {any} channel
 * @returns {boolean}
 */
function isOpen(channel) {
  if (channel?.enabled === false) return false;
  return channel?.dmPolicy === "open" || Object.values(channel?.accounts ?? {}).some(isOpen);
}
