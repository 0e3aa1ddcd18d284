// Decides whether a session is private to one person. Tool results and command answers stay in a
// session's transcript, so what matters is who could join it later, not who has spoken so far.

/** @import { HostConfig, ResolveRoute } from "./types.js" */
import { channelAccounts, directSenders } from "./channel-access.js";
import { OWNER, WEB_CHAT } from "./people.js";

// An agent's main session, where direct chats go by default, or a session that was given a name.
const MAIN = /^(global|agent:[^:]+:[^:]+)$/;
const SENDER_IN_KEY = /:direct:(.+)$/;
const SPAWNED = /:(subagent|acp):/;

/**
 * @typedef {{who: string, sessionKey: string, channel?: string}} Speaker A scheduled job has no
 *   channel.
 */

export class SessionPrivacy {
  #hostConfig;
  #people;
  #channelsSeen;
  #resolveRoute;

  /**
   * @param {() => HostConfig} hostConfig
   * @param {import("./people.js").People} people
   * @param {Set<string>} channelsSeen Those that a message has come from.
   * @param {ResolveRoute} resolveRoute OpenClaw's own choice of the session for a message.
   */
  constructor(hostConfig, people, channelsSeen, resolveRoute) {
    this.#hostConfig = hostConfig;
    this.#people = people;
    this.#channelsSeen = channelsSeen;
    this.#resolveRoute = resolveRoute;
  }

  /**
   * Whether a message may come from a group. Commands and tool calls are not told the kind of
   * chat, so this goes by where groups are routed.
   * @param {Speaker} speaker
   */
  mayBeAGroup({ sessionKey, channel }) {
    const key = withoutThread(sessionKey);
    if (isGroup(key)) return true;
    if (!channel || channel === WEB_CHAT || SENDER_IN_KEY.test(key)) return false;
    return !MAIN.test(key) || groupsJoinMain(this.#hostConfig());
  }

  /**
   * @param {Speaker} speaker
   * @returns {string | undefined} How others can join the session, or nothing if they cannot.
   */
  whyShared(speaker) {
    const { who, sessionKey, channel } = speaker;
    const config = this.#hostConfig();
    const key = withoutThread(sessionKey);
    const chatChannel = channel === WEB_CHAT ? undefined : channel;
    const running = [...this.#channelsSeen, channel ?? WEB_CHAT].filter((it) => it !== WEB_CHAT);
    const accounts = channelAccounts(config, running);
    if (this.mayBeAGroup(speaker)) return "Groups are routed into it.";
    if (!this.#people.webChatIsOwner()) return "Other web chat operators can open it.";
    // An operator or a scheduled job can write into anybody's direct chat.
    const isOwn = SENDER_IN_KEY.test(key) ? chatChannel : who === OWNER;
    if (!isOwn) return "It is somebody else's session.";
    if (SPAWNED.test(key) && accounts.length) return "A channel's thread can be bound to it.";
    if (MAIN.test(key) && callsJoinMain(config)) return "Phone calls are routed into it.";

    for (const account of accounts) {
      if (MAIN.test(key) && groupsJoinMain(config) && account.groupPolicy !== "disabled") {
        return `Groups on ${account.channel} are routed into it.`;
      }
      const senders = directSenders(config, account, lookalikes(key, account, chatChannel));
      const others = senders.filter((id) => this.#people.who(account.channel, id) !== who);
      if (others.some((senderId) => this.#reaches(key, account, senderId))) {
        return `Direct messages from other people on ${account.channel} can be routed into it.`;
      }
    }
    return undefined;
  }

  /**
   * Whether a sender's direct messages land in a session.
   * @param {string} key
   * @param {import("./channel-access.js").Account} account
   * @param {string} senderId
   */
  #reaches(key, { channel, accountId }, senderId) {
    const cfg = this.#hostConfig();
    // These two take effect after routing, and can deliver to any agent's main session.
    if (MAIN.test(key) && (cfg.session?.scope === "global" || cfg.broadcast)) return true;
    const teamIds = new Set([undefined, ...(cfg.bindings ?? []).map(({ match }) => match.teamId)]);
    const peer = /** @type {const} */ ({ kind: "direct", id: senderId });
    try {
      return [...teamIds]
        .map((teamId) => this.#resolveRoute({ cfg, channel, accountId, teamId, peer }))
        .some((route) => route.sessionKey === key);
    } catch {
      // No binding says which of several agents gets this account, so it could be any of them.
      return MAIN.test(key);
    }
  }
}

export function isGroup(/** @type {string} */ sessionKey) {
  return /:(group|channel):/.test(sessionKey);
}

/** A thread is as private as the session that it branches from. */
function withoutThread(/** @type {string} */ sessionKey) {
  return sessionKey.replace(/:thread:.+/, "");
}

/**
 * With `dmScope: "per-peer"`, the same id on another channel shares the session, whoever has it.
 * @param {string} key
 * @param {import("./channel-access.js").Account} account
 * @param {string} [ownChannel]
 */
function lookalikes(key, { channel }, ownChannel) {
  const id = SENDER_IN_KEY.exec(key)?.[1];
  return id && channel !== ownChannel ? [id] : [];
}

function groupsJoinMain(/** @type {HostConfig} */ { session, bindings = [] }) {
  const scopes = [session, ...bindings.map((each) => ("session" in each ? each.session : {}))];
  return session?.scope === "global" || scopes.some((each) => each?.groupScope === "main");
}

function callsJoinMain(/** @type {HostConfig} */ { plugins }) {
  const calls = plugins?.entries?.["voice-call"];
  return calls?.enabled !== false && calls?.config?.sessionScope === "main";
}
