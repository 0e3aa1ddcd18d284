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
  const context = { workspaceDir: mkdtempSync(join(tmpdir(), "workspace-")), bootstrapFiles: [] };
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

test("one written before somebody else spoke is not", async () => {
  const [sessionKey, text] = ["inbox", scratchpad({ session: "inbox" })];
  for (const [senderId, expected] of [
    ["1", BODY],
    ["1", BODY],
    ["2", undefined],
  ]) {
    const context = { channelId: "telegram", metadata: { senderId } };
    await hook({ type: "message", action: "received", sessionKey, context });
    assert.equal(await injected(text, sessionKey), expected);
  }
});

test("a restart does not hand it to the next speaker", async () => {
  const workspaceDir = mkdtempSync(join(tmpdir(), "workspace-"));
  writeFileSync(join(workspaceDir, "SCRATCHPAD.md"), scratchpad());
  for (const [start, senderId, expected] of [
    [1, "1", BODY],
    [2, "1", BODY],
    [3, "2", undefined],
    [4, "2", undefined],
  ]) {
    const path = `../../../../hosts/sentiment_hosts/openclaw/hook/handler.js?start=${start}`;
    const { default: restarted } = await import(path);
    const [message, turn] = [{ metadata: { senderId } }, { workspaceDir, bootstrapFiles: [] }];
    await restarted({ type: "message", action: "received", sessionKey: MAIN, context: message });
    await restarted({ type: "agent", action: "bootstrap", sessionKey: MAIN, context: turn });
    assert.equal(turn.bootstrapFiles[0]?.content, expected);
  }
  rmSync(workspaceDir, { recursive: true });
});
