// Adds SCRATCHPAD.md to the context of the one session that it describes, while it is fresh.

/** @import { triggerInternalHook } from "openclaw/plugin-sdk/hook-runtime" */
import { readFile } from "node:fs/promises";
import { join } from "node:path";

const NAME = "SCRATCHPAD.md";
const MAX_AGE_MS = 30 * 60 * 1000;
const MAX_CLOCK_SKEW_MS = 60 * 1000;
// A model can see that a person is curious, and answers worse for being told.
const NEEDS_NO_ADVICE = /\*\*Style:\*\* (neutral|exploratory)/;

/**
 * @typedef {{channelId?: string, senderId?: string, since: number}} Speaker
 * @typedef {{commands?: {ownerAllowFrom?: (string | number)[]}}} Config
 */

/**
 * Who spoke last in each session, and when they took over from somebody else.
 * @type {Map<string, Speaker>}
 */
const speakers = new Map();

/** @param {Parameters<typeof triggerInternalHook>[0]} event */
export default async function sentimentInject({ type, action, sessionKey, context }) {
  if (type === "message" && action === "received") noteSpeaker(sessionKey, context);
  if (type === "agent" && action === "bootstrap") await inject(sessionKey, context);
}

/**
 * @param {string} sessionKey
 * @param {{channelId?: string, metadata?: {senderId?: string}}} message
 */
function noteSpeaker(sessionKey, { channelId, metadata: { senderId } = {} }) {
  const last = speakers.get(sessionKey);
  if (last && last.channelId === channelId && last.senderId === senderId) return;
  speakers.set(sessionKey, { channelId, senderId, since: last ? Date.now() : 0 });
}

/**
 * @param {string} sessionKey
 * @param {{workspaceDir?: string, bootstrapFiles?: object[], cfg?: Config}} bootstrap
 */
async function inject(sessionKey, { workspaceDir, bootstrapFiles, cfg = {} }) {
  if (!workspaceDir || !bootstrapFiles) return;
  const path = join(workspaceDir, NAME);
  const text = await readFile(path, "utf8").catch(() => "");
  const described = /^<!-- Session: (\S+) \| Version: 1 -->$/m.exec(text)?.[1];
  if (!described || decodeURIComponent(described) !== sessionKey) return;

  // The written time, not the file's: copying or checking out a workspace renews that one.
  const written = Date.parse(/^<!-- Updated: (\S+)/m.exec(text)?.[1] ?? "");
  const age = Date.now() - written;
  const fresh = age < MAX_AGE_MS && age > -MAX_CLOCK_SKEW_MS;
  if (!fresh || NEEDS_NO_ADVICE.test(text)) return;

  const speaker = speakers.get(sessionKey);
  // A turn that was queued for an earlier speaker may start after the next one's message.
  if (speaker && written < speaker.since) return;
  // A direct chat's own session has one sender. In any other, the file describes the owner.
  if (speaker && !sessionKey.includes(":direct:") && !isOwner(speaker, cfg)) return;

  // The comments hold a clock time, which would spoil the prompt cache at every refresh.
  const content = text.replace(/^<!--.*-->\n/gm, "");
  bootstrapFiles.push({ name: NAME, path, content, missing: false });
}

/**
 * @param {Speaker} speaker
 * @param {Config & {gateway?: {auth?: {mode?: string}, roles?: object}}} config
 */
function isOwner({ channelId, senderId }, { commands, gateway }) {
  // A gateway that signs in several operators does not say which one is speaking.
  if (channelId === "webchat") return gateway?.auth?.mode !== "trusted-proxy" && !gateway?.roles;
  const names = [senderId, `${channelId}:${senderId}`].map((name) => name?.toLowerCase());
  const owners = commands?.ownerAllowFrom ?? [];
  return owners.some((owner) => names.includes(String(owner).trim().toLowerCase()));
}
