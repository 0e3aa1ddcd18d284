import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { MAIN } from "./host.js";
import { MOOD, ann, bob, direct, inGroup, owner, world } from "./world.js";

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

test("memories and extractors are for the owner outside groups, and scheduled jobs", async (t) => {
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

test("OpenClaw's own tools show a guest no session that may be private", async (t) => {
  const { host } = await world(t);
  const [guests, owners] = [await host.say(direct(ann), "hi"), await host.say(owner, "hi")];
  for (const tool of ["sessions_history", "sessions_search", "mcp__openclaw__sessions_history"]) {
    for (const sessionKey of [MAIN, "main", direct(bob).sessionKey]) {
      assert.equal((await guests.call(tool, { sessionKey })).block, true);
      assert.equal(await owners.call(tool, { sessionKey }), undefined);
    }
    for (const { sessionKey } of [direct(ann), inGroup(ann)]) {
      assert.deepEqual(await guests.call(tool, { sessionKey }), { params: { sessionKey } });
    }
  }
  assert.equal((await guests.call("sessions_search")).params.sessionKey, direct(ann).sessionKey);
  assert.equal((await guests.call("sessions_list", { messageLimit: 5 })).params.messageLimit, 0);
});

test("the owner copies no private session into one that others can read", async (t) => {
  const config = { channels: { telegram: {} }, session: { dmScope: "per-channel-peer" } };
  const { host } = await world(t, { config });
  const asked = { sessionKey: direct(owner).sessionKey };
  const inPrivate = await host.say(direct(owner), "hi");
  const shared = await host.say(inGroup(owner), "hi");
  for (const tool of ["sessions_history", "sessions_search"]) {
    assert.equal(await inPrivate.call(tool, { sessionKey: MAIN }), undefined);
    assert.equal((await shared.call(tool, asked)).block, true);
    for (const sessionKey of [inGroup(owner).sessionKey, "agent:main:subagent:1"]) {
      assert.deepEqual(await shared.call(tool, { sessionKey }), { params: { sessionKey } });
    }
  }
  assert.equal((await shared.call("sessions_list", { messageLimit: 5 })).params.messageLimit, 0);
  assert.equal(await shared.call("sessions_send", asked), undefined);
});

test("a scheduled run in a guest's session has the guest's limits", async (t) => {
  const { host } = await world(t);
  await host.say(direct(ann), "hi");
  for (const [trigger, suffix] of [
    ["heartbeat", ""],
    ["heartbeat", ":heartbeat"],
    ["cron", ""],
  ]) {
    const run = await host.run({ sessionKey: direct(ann).sessionKey + suffix, trigger });
    assert.equal((await run.call("sessions_history", { sessionKey: MAIN })).block, true);
    assert.equal((await run.call("sentiment__register_extractor", { name: "x" })).block, true);
  }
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

test("a guest cannot have another session or a subagent fetch a reading", async (t) => {
  const { host } = await world(t);
  const spawn = (requesterSessionKey, name) => {
    const sessionKey = `agent:main:subagent:${name}`;
    host.hooks.subagent_spawned({ childSessionKey: sessionKey }, { requesterSessionKey });
    return sessionKey;
  };
  const maySend = async (sessionKey) => {
    const run = await host.run({ sessionKey, inputProvenance: { kind: "inter_session" } });
    return !(await run.call("sessions_send", { sessionKey: direct(bob).sessionKey }))?.block;
  };
  const [guests, owners] = [await host.say(direct(ann), "hi"), await host.say(owner, "hi")];
  const [anns, theOwners] = [spawn(direct(ann).sessionKey, "a"), spawn(MAIN, "o")];
  for (const key of [anns, spawn(anns, "nested"), direct(ann).sessionKey, "agent:x:subagent:old"]) {
    assert.equal(await maySend(key), false, key);
  }
  for (const key of [theOwners, spawn(theOwners, "deeper"), MAIN]) assert.ok(await maySend(key));
  // A channel's thread can be bound to a subagent, so the owner's is a shared session too.
  for (const sessionKey of [anns, theOwners]) {
    const run = await host.run({ sessionKey, inputProvenance: { kind: "inter_session" } });
    assert.equal((await run.call("sessions_history", { sessionKey: MAIN })).block, true);
  }

  const targets = [MAIN, theOwners, inGroup(ann).sessionKey].map((sessionKey) => ({ sessionKey }));
  for (const target of [...targets, { label: "main" }, { agentId: "main" }]) {
    assert.equal((await guests.call("sessions_send", target)).block, true);
    assert.equal(await owners.call("sessions_send", target), undefined);
  }
  assert.equal(await guests.call("sessions_send", { sessionKey: anns }), undefined);
});

test("a guest cannot have the scratchpad read", async (t) => {
  const { host } = await world(t);
  const [guests, owners] = [await host.say(direct(ann), "hi"), await host.say(owner, "hi")];
  assert.equal((await guests.call("read", { path: "./scratchpad.md" })).block, true);
  assert.equal((await guests.call("exec", { command: "cat SCRATCHPAD.md" })).block, true);
  assert.equal(await guests.call("read", { path: "README.md" }), undefined);
  assert.equal(await owners.call("read", { path: "SCRATCHPAD.md" }), undefined);
});
