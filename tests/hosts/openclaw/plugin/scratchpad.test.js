import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import hook from "../../../../hosts/sentiment_hosts/openclaw/hook/handler.js";
import { MAIN } from "./host.js";

const BODY = "## Strategy\n- **Style:** concise\n";

function scratchpad({ session = MAIN, minutesOld = 1, version = 1, body = BODY } = {}) {
  const updated = new Date(Date.now() - minutesOld * 60_000).toISOString();
  const marker = `<!-- Session: ${session} | Version: ${version} -->`;
  return `<!-- Updated: ${updated} | TTL: 30m -->\n${marker}\n${body}`;
}

async function injected(text, sessionKey = MAIN) {
  const workspaceDir = mkdtempSync(join(tmpdir(), "workspace-"));
  const cfg = { commands: { ownerAllowFrom: ["telegram:1"] } };
  const context = { workspaceDir, bootstrapFiles: [], cfg };
  if (text) writeFileSync(join(context.workspaceDir, "SCRATCHPAD.md"), text);
  await hook({ type: "agent", action: "bootstrap", sessionKey, context });
  rmSync(context.workspaceDir, { recursive: true });
  return context.bootstrapFiles[0]?.content;
}

test("a fresh scratchpad is injected without its clock time", async () => {
  assert.equal(await injected(scratchpad({ minutesOld: 29 })), BODY);
  assert.equal(await injected(scratchpad({ session: "a%2Fb" }), "a/b"), BODY);
});

for (const [what, text, sessionKey] of [
  ["missing", ""],
  ["stale", scratchpad({ minutesOld: 31 })],
  ["from the future", scratchpad({ minutesOld: -60 })],
  ["neutral", scratchpad({ body: "- **Style:** neutral\n" })],
  ["only curious", scratchpad({ body: "- **Style:** exploratory\n" })],
  ["unmarked", BODY],
  ["of a later version", scratchpad({ version: 2 })],
  ["of another session", scratchpad(), `${MAIN}:thread:1`],
]) {
  test(`one that is ${what} is not`, async () => {
    assert.equal(await injected(text, sessionKey), undefined);
  });
}

async function injectedFor(sessionKey, channelId, senderId, minutesOld = 1) {
  const context = { channelId, metadata: { senderId } };
  await hook({ type: "message", action: "received", sessionKey, context });
  return injected(scratchpad({ session: sessionKey, minutesOld }), sessionKey);
}

test("one written before somebody else spoke is not", async () => {
  for (const [senderId, expected] of [["1", BODY], ["1", BODY], ["2"], ["1"]]) {
    assert.equal(await injectedFor("agent:a:main", "telegram", senderId), expected);
  }
});

test("a guest never gets a shared session's, even as the first to speak", async () => {
  for (const minutesOld of [1, -0.5]) {
    assert.equal(await injectedFor("agent:b:main", "telegram", "2", minutesOld), undefined);
  }
  assert.equal(await injectedFor("agent:c:main", "irc", "1"), undefined);
  assert.equal(await injectedFor("agent:d:main", "webchat"), BODY);
  assert.equal(await injectedFor("agent:b:telegram:direct:2", "telegram", "2"), BODY);
});
