import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { MAIN } from "./host.js";
import { ann, bob, direct, inGroup, owner, webchat, world } from "./world.js";

const contents = (service) => service.messages.map(({ content }) => content);

test("the owner's main chat is one window on every channel, and nobody else's", async (t) => {
  const { host } = await world(t);
  assert.equal((await host.say({ ...webchat, senderId: "cli" }, "angry")).hint, "main");
  assert.equal((await host.say(owner, "hello")).hint, "main");
  for (const other of [ann, inGroup(owner), { ...owner, channel: "discord" }]) {
    assert.equal((await host.say(other, "hello")).hint, undefined);
  }
});

test("turns that overlap each get their own person's hint", async (t) => {
  const { host } = await world(t);
  host.receive(inGroup(ann), "angry");
  host.receive(inGroup(bob), "hello");
  assert.equal((await host.run(inGroup(bob))).hint, undefined);
  assert.match((await host.run(inGroup(ann))).hint, /\|telegram:2$/);
});

test("a sender who cannot be told from others is not read", async (t) => {
  for (const gateway of [{ auth: { mode: "trusted-proxy" } }, { roles: {} }]) {
    const { host, service } = await world(t, { config: { gateway } });
    await host.say({ sessionKey: MAIN, channel: "irc" }, "angry");
    await host.say(webchat, "angry");
    assert.deepEqual(service.messages, []);
  }
});

test("the only operator behind a proxy can claim web chat", async (t) => {
  const config = { gateway: { auth: { mode: "trusted-proxy" } } };
  const { host } = await world(t, { config, settings: { webchatIsOwner: true } });
  assert.equal((await host.say(webchat, "angry")).hint, "main");
});

test("long and odd ids give distinct windows within the service's limit", async (t) => {
  const { host, service } = await world(t);
  const senders = ["x".repeat(500), "x".repeat(501), "a|owner", "../é ?#"];
  for (const senderId of senders)
    await host.say({ ...ann, sessionKey: "k".repeat(300), senderId }, "hi");
  const ids = service.messages.map(({ session_id }) => session_id);
  assert.equal(new Set(ids).size, senders.length);
  for (const id of ids) assert.ok(id.length <= 256 && id.split("|").length === 2, id);
});

test("machine turns get no hint, and their replies are not published", async (t) => {
  const { host, service } = await world(t);
  await host.say(webchat, "angry");
  for (const machine of [
    { trigger: "heartbeat" },
    { trigger: "cron" },
    { inputProvenance: { kind: "inter_session" } },
    { sessionKey: "agent:main:subagent:1" },
  ]) {
    const run = await host.run({ ...webchat, ...machine });
    assert.equal(run.hint, undefined);
    run.reply("done");
  }
  await host.say(webchat, "last");
  assert.deepEqual(contents(service), ["angry", "last"]);
});

test("the service gets the text as it came, but no verdict and no secret setting", async (t) => {
  const { host, service } = await world(t);
  const sent = ["/think: high", "/config is broken", "/mood-board is down", "<media:image> why"];
  const kept = ["/mood@somebot off", "/Mood wrong fed up", "/config set key=1", "/bash ls", " "];
  for (const content of [...kept, ...sent]) await host.say(owner, content);
  assert.deepEqual(contents(service), sent);
});

test("a message names its channel's id, its agent, and the model that it follows", async (t) => {
  const { host, service } = await world(t);
  const sam = { ...ann, sessionKey: "agent:sam:main", agentId: "sam", modelId: "chosen" };
  await host.say(sam, "one", { messageId: "7" });
  await host.run({ ...sam, trigger: "heartbeat", modelId: "cheap" });
  await host.say(sam, "two");
  assert.equal(service.messages[0].id, "telegram:7");
  assert.deepEqual(
    service.messages.map(({ labels }) => labels),
    ["sam's", "chosen"].map((model) => ({ agent: "sam", channel: "telegram", model })),
  );
});

test("a runtime that keeps hints is told once that they are over, whoever is next", async (t) => {
  const { host, service } = await world(t);
  const told = async (origin, content, runtime = "codex") => {
    const run = await host.start(origin, content);
    run.reply("done", runtime);
    return run.hint?.includes("no longer apply") ? "withdrawn" : run.hint;
  };
  assert.equal(await told(owner, "angry"), "main");
  assert.equal((await host.run({ ...owner, trigger: "heartbeat" })).hint, undefined);
  assert.equal(await told(direct(ann), "hello"), undefined);
  assert.equal(await told(ann, "hello"), "withdrawn");
  assert.equal(await told(ann, "hello"), undefined);

  assert.equal(await told(owner, "angry", "openclaw"), "main");
  assert.equal(await told(ann, "hello"), undefined);

  await told(owner, "angry");
  service.obstacle = () => 503;
  assert.equal(await told(owner, "hello"), "withdrawn");
});

test("what a program writes to web chat is not the owner's", async (t) => {
  const { host, service } = await world(t);
  for (const [runId, kind] of [
    ["1", "internal_system"],
    ["2", "inter_session"],
  ]) {
    host.receive(webchat, "a notice", { messageId: runId });
    const run = await host.run({ ...webchat, runId, inputProvenance: { kind } });
    host.receive(webchat, "refresh the card", { messageId: `progress-card-refresh:${runId}` });
    run.emit("lifecycle", { phase: "end" });
  }
  await host.say(webchat, "last");
  assert.deepEqual(contents(service), ["last"]);
});

test("web chat messages that start no turn of their own still count, in order", async (t) => {
  const { host, service } = await world(t);
  host.receive(webchat, "one");
  const run = await host.start(webchat, "two");
  host.receive(webchat, "typed during the run");
  run.reply("reply");
  await host.say(owner, "last");
  assert.deepEqual(contents(service), ["one", "two", "typed during the run", "reply", "last"]);
});

test("words after /new count in the new session", async (t) => {
  const { host, service } = await world(t);
  const asked = [];
  service.obstacle = ({ content }) => void asked.push(content);
  host.receive(owner, "/new it is still broken");
  await host.hooks.session_end({ sessionKey: MAIN, reason: "new" });
  await host.run(owner);
  assert.deepEqual(asked, [undefined, undefined, "/new it is still broken"]);
});

test("a shared location is not read", async (t) => {
  const { host, service } = await world(t);
  await host.say(owner, "📍 48.85, 2.35", { location: { latitude: 48.85, longitude: 2.35 } });
  assert.deepEqual(service.messages, []);
});

test("a voice message counts once, whichever hooks bring its words", async (t) => {
  const transcript = 'no "way"';
  for (const [text, published] of [
    [transcript, [transcript]],
    [`[Audio transcript]: ${JSON.stringify(transcript)}`, ['[Audio transcript]: "no \\"way\\""']],
    ["a caption", ["a caption", transcript]],
  ]) {
    const { host, service } = await world(t);
    host.receive(owner, text, { messageId: "7" });
    const context = { channelId: "telegram", senderId: "1", messageId: "7", transcript };
    host.hooks["message:transcribed"]({ sessionKey: MAIN, context });
    await host.run(owner);
    assert.deepEqual(contents(service), published);
    assert.equal(new Set(service.messages.map(({ id }) => id)).size, published.length);
  }
});

test("a window's messages and replies arrive in order, even if the first is slow", async (t) => {
  const { host, service } = await world(t);
  (await host.say(owner, "one")).reply("reply");
  service.obstacle = ({ content }) => (content === "reply" ? sleep(50) : undefined);
  await host.say(owner, "two");
  assert.deepEqual(contents(service), ["one", "reply", "two"]);
});

test("only the owner's messages carry the time zone, and only a real one", async (t) => {
  for (const [userTimezone, sent] of [["Asia/Tokyo", "Asia/Tokyo"], ["Tokyo"], ["+09:00"]]) {
    const { host, service } = await world(t, {
      config: { agents: { defaults: { userTimezone } } },
    });
    await host.say(owner, "hello");
    await host.say(ann, "hello");
    assert.deepEqual(
      service.messages.map(({ timezone }) => timezone),
      [sent, undefined],
    );
  }
});

test("without a configured zone the owner has the machine's, unless that is UTC", async (t) => {
  t.after(() => delete process.env.TZ);
  for (const [machine, sent] of [["Europe/Oslo", "Europe/Oslo"], ["UTC"], ["Etc/UTC"], [""]]) {
    process.env.TZ = machine;
    const { host, service } = await world(t);
    await host.say(owner, "hello");
    await host.say(ann, "hello");
    assert.deepEqual(
      service.messages.map(({ timezone }) => timezone),
      [sent, undefined],
    );
  }
});

test("observing publishes, and changes neither the prompt nor a memory", async (t) => {
  const { host, service } = await world(t, { settings: { observeOnly: true } });
  const run = await host.say(owner, "angry");
  assert.equal(run.hint, undefined);
  assert.equal(await run.call("memory__memory_store"), undefined);
  assert.match(await host.mood(owner), /Observing only/);
  assert.deepEqual(contents(service), ["angry"]);
});

test("a service that hangs costs a turn its deadline, and the log one line", async (t) => {
  const { host, service } = await world(t, { settings: { deadlineMs: 20 } });
  service.obstacle = () => new Promise(() => {});
  for (const person of [owner, ann, bob])
    assert.equal((await host.say(person, "angry")).hint, undefined);
  assert.equal(host.log.length, 1);
  assert.match(host.log[0], /no answer within 20 ms/);
});

test("a local program that does not know the token gets no word, and gives no hint", async (t) => {
  const { host, service } = await world(t, { settings: { trustUrl: undefined, token: "s3cret" } });
  service.angry.add("main");
  assert.equal((await host.say(owner, "angry")).hint, undefined);
  assert.match(await host.mood(owner), /not answering/);
  assert.equal(service.requests.length, 2);
  for (const request of service.requests) assert.doesNotMatch(request, /s3cret|angry|main/);
  assert.match(host.log[0], /does not know our token/);
});

test("each outage is logged once with its cause, and so is its end", async (t) => {
  const { host, service } = await world(t);
  for (const status of [401, 401, undefined, undefined, 503]) {
    service.obstacle = () => status;
    await host.say(owner, "hello");
  }
  assert.deepEqual(
    host.log.map((line) => /Refused for a reason/.test(line)),
    [true, false, true],
  );
});

test("a new session clears everybody in it, even from before a restart", async (t) => {
  const { host, restart, service } = await world(t);
  for (const person of [owner, ann, inGroup(ann)]) await host.say(person, "angry");
  const restarted = await restart();
  for (const reason of ["compaction", "shutdown", "restart", "idle", "daily"]) {
    await restarted.hooks.session_end({ sessionKey: MAIN, reason });
  }
  assert.equal(service.angry.size, 3);
  await restarted.hooks.session_end({ sessionKey: MAIN, reason: "new" });
  assert.deepEqual([...service.angry], ["agent:main:telegram:group:-1|telegram:2"]);
});

test("the turn that follows a reset gets no hint from before it", async (t) => {
  const { host } = await world(t);
  host.receive(owner, "angry");
  void host.hooks.session_end({ sessionKey: MAIN, reason: "reset" });
  assert.equal((await host.run(owner)).hint, undefined);
});

test("a runtime that keeps hints gets none in a session that others can join", async (t) => {
  const { host } = await world(t, { config: { session: { dmScope: "per-channel-peer" } } });
  const hint = async (origin, modelProviderId) =>
    (await host.say({ ...origin, modelProviderId }, "angry")).hint;
  assert.equal(await hint(inGroup(owner), "claude-cli"), undefined);
  assert.ok(await hint(inGroup(owner), "anthropic"));
  assert.ok(await hint(direct(ann), "claude-cli"));
});

test("a hint from before the gateway started is withdrawn too", async (t) => {
  const { host } = await world(t);
  const hint = async (origin, modelProviderId, messages = [{ role: "assistant" }]) =>
    (await host.start({ ...origin, modelProviderId, messages }, "hello")).hint;
  assert.match(await hint(owner, "claude-cli"), /no longer apply/);
  assert.equal(await hint(owner, "claude-cli"), undefined);
  assert.equal(await hint(direct(ann), "anthropic"), undefined);
  assert.equal(await hint(direct(bob), "claude-cli", [{ role: "user" }]), undefined);
});
