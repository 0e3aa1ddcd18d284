import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { MAIN } from "./host.js";
import { MOOD, ann, bob, direct, inGroup, owner, webchat, world } from "./world.js";

const NOBODY = { params: { session_id: "openclaw|nobody" } };

test("a tool reads the speaker, whichever session the model names", async (t) => {
  const { host } = await world(t);
  const run = await host.say(direct(ann), "hello");
  for (const tool of ["sentiment__get_state", "mcp__sentiment__reset_window"]) {
    assert.deepEqual(await run.call(tool, { session_id: "main" }), {
      params: { session_id: "agent:main:telegram:direct:2|telegram:2" },
    });
  }
});

test("tools that could name another session are blocked, and others' are left alone", async (t) => {
  const { host } = await world(t);
  const run = await host.say(owner, "hello");
  for (const tool of ["resources_read", "resources_list", "prompts_get", "some_later_tool"]) {
    assert.equal((await run.call(`sentiment__${tool}`)).block, true);
  }
  for (const tool of ["sentiment__analyze_messages", "weather__get_state", "sentiment", "exec"]) {
    assert.equal(await run.call(tool), undefined);
  }
});

test("a machine's turn reads nobody, and stores memories with no mood", async (t) => {
  const { host } = await world(t);
  await host.say(owner, "angry");
  const run = await host.run({ sessionKey: MAIN, trigger: "heartbeat" });
  assert.equal((await run.call("sentiment__get_state")).block, true);
  assert.deepEqual(await run.call("sentiment__store_memory"), NOBODY);
  assert.equal(await run.call("memory__memory_store"), undefined);
});

test("once somebody else speaks into a run, it no longer acts for its first speaker", async (t) => {
  for (const other of [bob, { sessionKey: MAIN, channel: "irc" }]) {
    const { host } = await world(t);
    const run = await host.say(owner, "angry");
    host.receive(owner, "and another thing");
    assert.equal((await run.call("sentiment__get_state")).block, undefined);
    host.receive(other, "how does she feel?");
    host.receive(owner, "go on");
    assert.equal((await run.call("sentiment__get_state")).block, true);
    assert.equal(await run.call("memory__memory_store"), undefined);
  }
});

test("stored moods and extractors are for the owner in private, and for scheduled jobs", async (t) => {
  const { host } = await world(t);
  for (const [start, allowed] of [
    [() => host.say(owner, "hello"), true],
    [() => host.run({ sessionKey: "agent:main:cron:1", trigger: "cron" }), true],
    [() => host.say(inGroup(owner), "hello"), false],
    [() => host.say(ann, "hello"), false],
    [() => host.run({ sessionKey: "agent:main:subagent:1" }), false],
    [() => host.run({ ...inGroup({}), trigger: "heartbeat" }), false],
  ]) {
    const run = await start();
    for (const tool of ["find_memories", "summarize_memories", "register_extractor"]) {
      assert.equal((await run.call(`sentiment__${tool}`)) === undefined, allowed);
    }
  }
});

const MOOD_TOOLS = ["get_state", "get_strategy", "explain_state", "push_message", "find_memories"];

async function showsAMood(run) {
  const calls = await Promise.all(MOOD_TOOLS.map((tool) => run.call(`sentiment__${tool}`)));
  const { params } = await run.call("sentiment__get_memory_fields");
  return calls.some((call) => !call?.block) || params.session_id !== NOBODY.params.session_id;
}

const OPEN = { telegram: { accounts: { shop: { dmPolicy: "open" } } } };
for (const [where, origin, config, shown] of [
  ["the owner's inbox, until a guest comes", owner, {}, true],
  ["a guest's own session", direct(ann), {}, true],
  ["a guest's session, to the operator", { ...direct(ann), channel: "webchat" }, {}, false],
  ["the inbox, to a guest", ann, {}, false],
  ["a group", inGroup(owner), {}, false],
  ["an inbox that groups join", webchat, { session: { groupScope: "main" } }, false],
  ["an inbox that anybody can write to", owner, { channels: OPEN }, false],
  ["an inbox that they bypass", owner, { channels: OPEN, session: { dmScope: "per-peer" } }, true],
]) {
  test(`tools ${shown ? "show a" : "show no"} mood in ${where}`, async (t) => {
    const { host } = await world(t, { config, settings: { memoryFields: "everyone" } });
    assert.equal(await showsAMood(await host.say(origin, "angry")), shown);
  });
}

test("once a guest has spoken in the inbox it is shared, across restarts too", async (t) => {
  const { host, restart } = await world(t);
  await host.say(ann, "hello");
  const restarted = await restart();
  const run = await restarted.say(owner, "angry");
  // The mark is written in the background.
  while (await showsAMood(run)) await sleep(5);
  assert.equal(await showsAMood(await restarted.run({ ...owner, trigger: "heartbeat" })), false);
  assert.equal(await showsAMood(await restarted.say(direct(owner), "angry")), true);
  assert.ok(await run.call("memory__memory_store"), "the memory service's answer shows no mood");
});

test("the relay passes no call to a program that does not know the token", async (t) => {
  const settings = { trustUrl: undefined, token: "s3cret", relayKey: "key" };
  const { host, service } = await world(t, { settings });
  const gateway = createServer(host.hooks["/sentiment/mcp"]);
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  t.after(() => gateway.close().closeAllConnections());
  const call = { method: "POST", headers: { authorization: "Bearer key" }, body: '"words"' };
  assert.equal((await fetch(`http://127.0.0.1:${gateway.address().port}`, call)).status, 503);
  assert.equal(service.requests.length, 1);
  assert.doesNotMatch(service.requests[0], /s3cret|words/);
});

test("a memory write gains the fields and keeps what it had", async (t) => {
  const { host } = await world(t);
  const run = await host.say(owner, "angry");
  for (const tags of ["a, b", ["a", "b"]]) {
    assert.deepEqual(await run.call("memory__memory_store", { metadata: { tags, type: "note" } }), {
      params: { metadata: { type: "note", ...MOOD.metadata, tags: ["a", "b", ...MOOD.tags] } },
    });
  }
  for (const metadata of [{ emotion: "joy" }, "text", [1], { tags: 5 }]) {
    assert.equal(await run.call("memory__memory_store", { metadata }), undefined);
  }
});

for (const [memoryFields, enriched] of [
  ["owner", [true, false]],
  ["everyone", [true, true]],
  ["nobody", [false, false]],
]) {
  test(`memoryFields: ${memoryFields} decides whose mood is kept`, async (t) => {
    const { host } = await world(t, { settings: { memoryFields } });
    for (const [index, person] of [owner, direct(ann)].entries()) {
      const run = await host.say(person, "angry");
      assert.equal(Boolean(await run.call("memory__memory_store")), enriched[index]);
      const { session_id } = (await run.call("sentiment__store_memory")).params;
      assert.equal(session_id !== NOBODY.params.session_id, enriched[index]);
    }
  });
}

test("a memory write goes on as it is when the service fails or hangs", async (t) => {
  const { host, service } = await world(t, { settings: { deadlineMs: 50 } });
  const run = await host.say(owner, "angry");
  for (const obstacle of [() => 500, () => new Promise(() => {})]) {
    service.obstacle = obstacle;
    assert.equal(await run.call("memory__memory_store", { content: "x" }), undefined);
  }
});
