// Who is speaking, and which window is theirs.

/** @import { HostConfig, Origin, Person, Settings } from "./types.js" */
import { createHash } from "node:crypto";

export const OWNER = "owner";
// Only the gateway's operators reach this channel. Its sender ids name apps, not people.
export const WEB_CHAT = "webchat";

const MAIN_WINDOW = "main";
// Two parts of this length fit in the service's limit for an id.
const MAX_PART_LENGTH = 127;

export class People {
  #hostConfig;
  #mainSession;
  #webchatIsOwner;
  #names;

  /**
   * @param {() => HostConfig} hostConfig
   * @param {Settings} settings
   * @param {Map<string, string[]>} names A sender's id and phone number, under each of the two.
   */
  constructor(hostConfig, { mainSession, webchatIsOwner }, names) {
    this.#hostConfig = hostConfig;
    this.#mainSession = mainSession;
    this.#webchatIsOwner = webchatIsOwner;
    this.#names = names;
  }

  /**
   * On some channels, commands and the list of owners name a sender by phone number, not by id.
   * @param {Origin} origin
   * @param {unknown} number
   */
  learnNumber({ channel, senderId }, number) {
    if (!senderId || !number || typeof number !== "string") return;
    const names = [senderId.toLowerCase(), number];
    for (const name of names) this.#names.set(`${channel}:${name}`, names);
  }

  /**
   * @param {Origin} origin
   * @returns {Person | undefined} Nothing if the sender cannot be told from others.
   */
  identify({ sessionKey, channel, senderId }) {
    const operator = this.webChatIsOwner() ? OWNER : undefined;
    const who = channel === WEB_CHAT ? operator : this.who(channel, senderId);
    if (!sessionKey || !channel || !who) return undefined;
    return { who, sessionKey, channel, windowId: this.#windowId(sessionKey, who) };
  }

  /** OpenClaw knows one time zone, the owner's. Other people may be anywhere. */
  timezoneOf(/** @type {Person} */ { who }) {
    if (who !== OWNER) return undefined;
    const configured = this.#hostConfig().agents?.defaults?.userTimezone?.trim();
    if (configured) return knownZone(configured);
    // OpenClaw then goes by the machine's zone. But servers are set to UTC wherever the owner is.
    const machines = knownZone(undefined);
    return machines === "UTC" ? undefined : machines;
  }

  /** @returns {(windowId: string) => boolean} */
  inSession(/** @type {string} */ sessionKey) {
    const owners = this.#windowId(sessionKey, OWNER);
    return (windowId) => windowId === owners || windowId.startsWith(`${idPart(sessionKey)}|`);
  }

  /** @returns {(windowId: string) => boolean} */
  belongingTo(/** @type {Person} */ { who }) {
    const main = this.#windowId(this.#mainSession, who);
    return (windowId) => windowId === main || windowId.endsWith(`|${idPart(who)}`);
  }

  /**
   * @param {string} sessionKey
   * @param {string} who
   */
  #windowId(sessionKey, who) {
    const isMain = who === OWNER && sessionKey === this.#mainSession;
    return isMain ? MAIN_WINDOW : `${idPart(sessionKey)}|${idPart(who)}`;
  }

  /** A gateway that signs in several operators does not tell its hooks which one is speaking. */
  webChatIsOwner() {
    const { gateway } = this.#hostConfig();
    const several = gateway?.auth?.mode === "trusted-proxy" || gateway?.roles !== undefined;
    return this.#webchatIsOwner ?? !several;
  }

  /**
   * `owner`, or the channel and the sender's id there.
   * @param {string | undefined} channel
   * @param {string | undefined} senderId
   */
  who(channel, senderId) {
    if (!channel || !senderId) return undefined;
    // OpenClaw lowers the case of an id before it hands it to a command.
    const id = senderId.toLowerCase();
    const names = this.#names.get(`${channel}:${id}`) ?? [id];
    const owners = ownerNames(this.#hostConfig());
    const isOwner = names.some(
      (name) => owners.includes(`${channel}:${name}`) || owners.includes(name),
    );
    return isOwner ? OWNER : `${channel}:${names[0]}`;
  }
}

function ownerNames(/** @type {HostConfig} */ { commands }) {
  return (commands?.ownerAllowFrom ?? []).map((entry) => String(entry).trim().toLowerCase());
}

/** A part of an id: readable when it can be, and never too long or ambiguous. */
export function idPart(/** @type {string} */ text) {
  const fits = text.length <= MAX_PART_LENGTH && !text.includes("|");
  return fits ? text : createHash("sha256").update(text).digest("hex");
}

/**
 * OpenClaw accepts any text as a time zone, and the service would refuse the whole message.
 * @param {string | undefined} name Nothing for the machine's zone.
 */
function knownZone(name) {
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    return /^([+-]|Etc\/Unknown)/.test(timeZone) ? undefined : timeZone;
  } catch {
    return undefined;
  }
}
