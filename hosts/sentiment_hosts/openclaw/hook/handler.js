// Adds SCRATCHPAD.md to the context of the one session that it describes, while it is fresh.

/** @import { triggerInternalHook } from "openclaw/plugin-sdk/hook-runtime" */
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

const NAME = "SCRATCHPAD.md";
const SPEAKER_FILE = ".scratchpad-speaker";
const MAX_AGE_MS = 30 * 60 * 1000;
const MAX_CLOCK_SKEW_MS = 60 * 1000;
// A model can see that a person is curious, and answers worse for being told.
const NEEDS_NO_ADVICE = /\*\*Style:\*\* (neutral|exploratory)/;

/**
 * Who spoke last in each session, and when they took over from somebody else.
 * @type {Map<string, {sender: string, since: number}>}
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
function noteSpeaker(sessionKey, { channelId, metadata }) {
  const sender = `${channelId}:${metadata?.senderId}`;
  const last = speakers.get(sessionKey);
  if (last?.sender !== sender) speakers.set(sessionKey, { sender, since: last ? Date.now() : 0 });
}

/**
 * @param {string} sessionKey
 * @param {{workspaceDir?: string, bootstrapFiles?: object[]}} bootstrap
 */
async function inject(sessionKey, { workspaceDir, bootstrapFiles }) {
  if (!workspaceDir || !bootstrapFiles) return;
  const path = join(workspaceDir, NAME);
  const text = await readFile(path, "utf8").catch(() => "");
  const described = /^<!-- Session: (\S+) \| Version: 1 -->$/m.exec(text)?.[1];
  if (!described || decodeURIComponent(described) !== sessionKey) return;

  // The written time, not the file's: copying or checking out a workspace renews that one.
  const written = Date.parse(/^<!-- Updated: (\S+)/m.exec(text)?.[1] ?? "");
  const age = Date.now() - written;
  const fresh = age < MAX_AGE_MS && age > -MAX_CLOCK_SKEW_MS;
  const sameSpeaker =
    written >= (await speakingSince(sessionKey, join(workspaceDir, SPEAKER_FILE)));
  if (!fresh || !sameSpeaker || NEEDS_NO_ADVICE.test(text)) return;

  // The comments hold a clock time, which would spoil the prompt cache at every refresh.
  const content = text.replace(/^<!--.*-->\n/gm, "");
  bootstrapFiles.push({ name: NAME, path, content, missing: false });
}

/**
 * When the present speaker took over. A hash on disk remembers the last one through a restart.
 * @param {string} sessionKey
 * @param {string} path
 */
async function speakingSince(sessionKey, path) {
  const speaker = speakers.get(sessionKey);
  if (!speaker) return 0;
  const who = createHash("sha256").update(`${sessionKey}|${speaker.sender}`).digest("hex");
  const [, stored, storedSince] = (await readFile(path, "utf8").catch(() => "")).split(" ");
  if (stored === who) return Math.max(speaker.since, Number(storedSince));
  const since = stored ? Date.now() : speaker.since;
  await writeFile(path, `v1 ${who} ${since}`, { mode: 0o600 });
  return since;
}
