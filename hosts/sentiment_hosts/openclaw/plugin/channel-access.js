// Reads from OpenClaw's settings who may send the assistant a direct message.

/** @import { HostConfig } from "./types.js" */

/**
 * @typedef {object} Account One login on one channel, with the settings that it inherits.
 * @property {string} channel
 * @property {string} accountId
 * @property {string} dmPolicy
 * @property {(string | number)[]} allowFrom
 * @property {string} [groupPolicy]
 */

const NOT_CHANNELS = ["defaults", "modelByChannel"];
const STRANGER = "any-stranger";

/**
 * @param {HostConfig} config
 * @param {string[]} running Channels that are known to run, with or without settings.
 * @returns {Account[]}
 */
export function channelAccounts(config, running) {
  /** @type {Record<string, any>} */
  const channels = { ...Object.fromEntries(running.map((name) => [name, {}])), ...config.channels };
  // With this flag, a token in the environment is enough to start a channel.
  if (process.argv.some((word) => word.endsWith("-ambient-channels"))) channels.ambient = {};
  return Object.entries(channels)
    .filter(([channel, settings]) => !NOT_CHANNELS.includes(channel) && isEnabled(settings))
    .flatMap(([channel, settings]) => accountsOf(channel, settings));
}

/**
 * @param {string} channel
 * @param {any} inherited
 * @returns {Account[]}
 */
function accountsOf(channel, inherited) {
  const accounts = Object.entries({ default: {}, ...inherited.accounts });
  return accounts.flatMap(([accountId, own]) => {
    if (!isEnabled(own)) return [];
    const settings = { ...accessSettings(inherited), ...accessSettings(own) };
    const account = { channel, accountId, dmPolicy: "pairing", allowFrom: [], ...settings };
    // Telegram can override the policy for single chats.
    const chats = Object.values({ ...inherited.direct, .../** @type {any} */ (own).direct });
    return [account, ...chats.map((chat) => ({ ...account, ...accessSettings(chat) }))];
  });
}

/** Some channels keep these settings under `dm`. Those that are not set are left out. */
function accessSettings(/** @type {any} */ { dm, dmPolicy, allowFrom, groupPolicy }) {
  const settings = {
    dmPolicy: dm?.enabled === false ? "disabled" : (dmPolicy ?? dm?.policy),
    allowFrom: allowFrom ?? dm?.allowFrom,
    groupPolicy,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

function isEnabled(/** @type {any} */ settings) {
  return settings?.enabled !== false;
}

/**
 * The ids of the senders whom an account lets in. Where that could be anybody, one stranger stands
 * for the rest, beside each sender whom the settings route in a way of their own.
 * @param {HostConfig} config
 * @param {Account} account
 * @param {string[]} ofInterest More senders to include if anybody is let in.
 */
export function directSenders(config, { channel, dmPolicy, allowFrom }, ofInterest) {
  if (dmPolicy === "disabled") return [];
  const listed = allowFrom.flatMap((entry) => membersOf(config, channel, String(entry)));
  // Pairing admits new people with no change of settings. And an empty list may mean that the
  // channel keeps its list under a name of its own.
  const isClosed = dmPolicy === "allowlist" && listed.length > 0 && !listed.includes("*");
  const ids = isClosed ? listed : [STRANGER, ...ofInterest, ...routedSenders(config, channel)];
  return ids.map((id) => withoutPrefix(id, channel));
}

/**
 * @param {HostConfig} config
 * @param {string} channel
 * @param {string} entry An entry of `allowFrom`: a sender, or the name of an access group.
 */
function membersOf({ accessGroups }, channel, entry) {
  const name = /^accessGroup:(.+)/.exec(entry)?.[1];
  if (!name) return [entry];
  const group = accessGroups?.[name];
  // The other kind of group follows a Discord channel's members, who can be anybody.
  if (group?.type !== "message.senders") return ["*"];
  return [...(group.members["*"] ?? []), ...(group.members[channel] ?? [])];
}

/**
 * The senders that a binding or an identity link names.
 * @param {HostConfig} config
 * @param {string} channel
 */
function routedSenders({ bindings = [], session }, channel) {
  const bound = bindings.flatMap(({ match }) =>
    match.channel === channel && match.peer?.kind === "direct" ? [match.peer.id] : [],
  );
  // A link's entry is `channel:id`, or a bare id that holds on every channel.
  const linked = Object.values(session?.identityLinks ?? {})
    .flat()
    .filter((id) => !/^[a-z-]+:/i.test(id) || id.toLowerCase().startsWith(`${channel}:`));
  return [...bound, ...linked];
}

/** The settings may write the sender `42` as `telegram:42`, `tg:42` or `user:42`. */
function withoutPrefix(/** @type {string} */ entry, /** @type {string} */ channel) {
  const id = entry.trim().toLowerCase();
  const inChannel = id.startsWith(`${channel}:`) ? id.slice(channel.length + 1) : id;
  return inChannel.replace(/^(tg|user):/, "");
}
