import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ann, bob, direct, inGroup, owner, webchat, world } from "./world.js";

test("each asker sees their own reading", async (t) => {
  const { host } = await world(t);
  assert.equal(await host.mood(owner), "About main");
  assert.equal(await host.mood(direct(ann)), "About agent:main:telegram:direct:2|telegram:2");
});

for (const [where, origin, config] of [
  ["a group", inGroup(ann)],
  ["a room", { ...ann, sessionKey: "agent:main:slack:channel:c1:thread:2" }],
  ["a group's session seen from web chat", inGroup(webchat)],
  ["a thread bound to a subagent", { ...ann, sessionKey: "agent:main:subagent:1" }],
  ["a main session that groups join", ann, { session: { groupScope: "main" } }],
  ["one that a bound room joins", ann, { bindings: [{ session: { groupScope: "main" } }] }],
  ["the global session", { ...ann, sessionKey: "global" }, { session: { scope: "global" } }],
]) {
  test(`no reading is shown in ${where}`, async (t) => {
    const { host } = await world(t, { config });
    await host.say(origin, "angry");
    assert.match(await host.mood(origin), /private/);
    assert.equal(await host.mood(origin, "wrong tired"), "Thanks, corrected.");
  });
}

test("opting out forgets every window of that person, and outlasts a restart", async (t) => {
  const { host, restart, service } = await world(t);
  for (const person of [ann, inGroup(ann), bob]) await host.say(person, "angry");
  await host.mood(inGroup(ann), "OFF");
  assert.deepEqual([...service.angry], ["agent:main:main|telegram:3"]);

  const restarted = await restart();
  const run = await restarted.say(ann, "angry");
  run.reply("sorry");
  assert.equal(run.hint, undefined);
  assert.equal((await run.call("sentiment__push_message")).block, true);
  assert.match(await restarted.mood(direct(ann)), /not being read/);

  await restarted.mood(ann, "on");
  assert.ok((await restarted.say(ann, "angry")).hint);
  assert.equal(service.messages.length, 4);
});

test("opting out works while the service is down", async (t) => {
  const { host, service } = await world(t);
  service.obstacle = () => 503;
  assert.match(await host.mood(ann, "off"), /expire by itself/);
  service.obstacle = () => undefined;
  await host.say(ann, "angry");
  assert.deepEqual(service.messages, []);
});

test("nobody is read while the opt-outs cannot be", async (t) => {
  const { host, service, stateDir } = await world(t);
  symlinkSync("sentiment", join(stateDir, "sentiment"));
  assert.match(await host.mood(ann, "off"), /did not work/);
  await host.say(ann, "angry");
  assert.deepEqual(service.messages, []);
});

test("a command finds its sender under a phone number or in lower case", async (t) => {
  const config = { commands: { ownerAllowFrom: ["whatsapp:+100"] } };
  const { host } = await world(t, { config });
  const sessionKey = "agent:main:whatsapp:direct:x";
  const from = (senderId) => ({ sessionKey, channel: "whatsapp", senderId });
  await host.say(from("AB@lid"), "hello", { metadata: { senderE164: "+200" } });
  await host.say(from("CD@lid"), "hello", { metadata: { senderE164: "+100" } });
  for (const name of ["+200", "ab@lid"])
    assert.match(await host.mood(from(name)), /whatsapp:ab@lid$/);
  assert.match(await host.mood(from("cd@lid")), /\|owner$/);
});

test("the owner's phrase reaches the service as typed, in any keyboard's quotes", async (t) => {
  const { host, service } = await world(t);
  for (const [args, phrase, mood] of [
    ['teach "No spoons, left" worn out', "No spoons, left", " worn out"],
    ["Teach “I can’t even” tired", "I can’t even", " tired"],
    ["teach 'it's (a|b).*' mad", "it's (a|b).*", " mad"],
    ["teach „kein Bock“ tired", "kein Bock", " tired"],
  ]) {
    assert.equal(await host.mood(owner, args), 'Taught: "no spoons" means tired');
    assert.deepEqual(service.phraseCalls.pop(), ["POST", "/v1/phrases", { phrase, mood }]);
  }
  for (const args of ["teach", "teach no spoons tired", 'teach "no spoons"']) {
    assert.match(await host.mood(owner, args), /in quotes/);
  }
  for (const args of ['forget "a&b ../c"', "forget a&b ../c"]) {
    await host.mood(owner, args);
    assert.deepEqual(service.phraseCalls.pop(), ["DELETE", "/v1/phrases?phrase=a%26b+..%2Fc", {}]);
  }
  assert.equal(await host.mood(owner, "taught"), '"no spoons" means tired');
  assert.deepEqual(service.messages, []);
});

test("only the owner can teach, list or forget, and no group sees the list", async (t) => {
  const { host, service } = await world(t);
  for (const args of ['teach "a" tired', "taught", 'forget "a"']) {
    assert.match(await host.mood(direct(ann), args), /^Only the owner/);
  }
  assert.match(await host.mood(inGroup(owner), "taught"), /private/);
  assert.deepEqual(service.phraseCalls, []);
});

test("verdicts go to the asker's window, and a refusal is passed on", async (t) => {
  const { host, service } = await world(t);
  for (const args of ["right", "wrong", " Wrong,  Fed  up "]) await host.mood(owner, args);
  assert.deepEqual(service.feedback, [
    { session_id: "main", verdict: "right" },
    { session_id: "main", verdict: "wrong" },
    { session_id: "main", verdict: "wrong", actual: "Fed  up" },
  ]);
  service.obstacle = () => 400;
  assert.equal(await host.mood(owner, "wrong purple"), "Refused for a reason.");
});

test("anything else gets the usage", async (t) => {
  const { host } = await world(t);
  for (const args of ["help", "constructor", "reset everyone", "off bob"]) {
    assert.match(await host.mood(owner, args), /^\/mood shows/);
  }
});
