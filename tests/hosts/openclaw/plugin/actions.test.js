import assert from "node:assert/strict";
import { test } from "node:test";
import { ann, bob, direct, inGroup, owner, world } from "./world.js";

const stop = (stopReason) => ["lifecycle", { phase: "end", aborted: true, stopReason }];
const tool = (isError, details, more) => [
  "tool",
  { phase: "result", isError, result: { details }, ...more },
];
const [WORKED, FAILED] = [tool(false, { exitCode: 0 }), tool(true, { error: "File not found" })];
const INNER = tool(true, {}, { parentToolCallId: "1" });
const denied = (why) =>
  tool(true, { aggregated: `Exec denied (gateway id=5f2a77c1-9, ${why}): ls` });

/** What is published for a person, once their later message shows that nothing is on its way. */
async function actions(host, service, origin) {
  await host.say(origin, "last");
  return service.messages.filter(({ type }) => type === "action");
}

for (const [what, origin, events, published] of [
  ["a stop in the chat", direct(ann), [FAILED, stop("aborted")], ["interrupt"]],
  ["the stop button", owner, [stop("rpc"), FAILED, stop("aborted")], ["interrupt"]],
  ["the operator stopping a guest's run", direct(ann), [stop("rpc"), stop("aborted")], []],
  ["a timeout", owner, [stop("timeout")], []],
  ["a restart", owner, [stop("restart")], []],
  [
    "three failures",
    owner,
    [FAILED, tool(false, { exitCode: 2 }), FAILED, FAILED],
    ["tool_failure"],
  ],
  ["failures with a success between", owner, [FAILED, FAILED, WORKED, FAILED], []],
  ["two failures that are each reported twice", owner, [INNER, FAILED, INNER, FAILED], []],
  ["a refusal amid failures", owner, [FAILED, FAILED, denied("user-denied"), FAILED], ["refusal"]],
  ["a refused command", owner, [denied("user-denied")], ["refusal"]],
  ["a refused plugin tool", owner, [tool(true, { error: "Denied by user. It" })], ["refusal"]],
  ["an approval that nobody answers", owner, [denied("approval-timeout")], []],
  ["the owner refusing a guest's command", direct(ann), [denied("user-denied")], []],
  ["a file that quotes a refusal", owner, [tool(false, { aggregated: "Denied by user" })], []],
]) {
  test(`${what} gives ${published[0] ?? "nothing"}`, async (t) => {
    const { host, service } = await world(t);
    const run = await host.start(origin, "go");
    for (const event of events) run.emit(...event);
    const sent = await actions(host, service, origin);
    assert.deepEqual(
      sent.map(({ action }) => action),
      published,
    );
    for (const each of sent)
      assert.deepEqual(Object.keys(each), ["type", "session_id", "action", "id"]);
  });
}

test("a refusal that is typed and then reported has one id", async (t) => {
  const { host, service } = await world(t);
  const run = await host.start(owner, "go");
  host.receive(owner, "/approve 5f2a77c1 deny");
  run.emit(...denied("user-denied"));
  const [typed, reported] = await actions(host, service, owner);
  assert.deepEqual(typed, reported);
  assert.equal(typed.action, "refusal");
});

test("somebody else's stop is not the speaker's", async (t) => {
  const { host, service } = await world(t);
  const run = await host.start(inGroup(ann), "go");
  host.receive(inGroup(bob), "/stop");
  run.emit(...stop("aborted"));
  assert.deepEqual(await actions(host, service, inGroup(ann)), []);
});

test("nothing is published of a machine's run, or after /mood off", async (t) => {
  const { host, service } = await world(t);
  await host.say(owner, "hello");
  (await host.run({ ...owner, trigger: "cron" })).emit(...stop("aborted"));
  await host.mood(owner, "off");
  (await host.start(owner, "go")).emit(...stop("aborted"));
  await host.mood(owner, "on");
  assert.deepEqual(await actions(host, service, owner), []);
});
