// Where a mood may be shown, by OpenClaw's settings alone: no guest speaks in any of these tests.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ONLY_THE_OWNER, ann, direct, inGroup, owner, webchat, world } from "./world.js";

const TOOLS = ["get_state", "get_strategy", "explain_state", "push_message", "give_feedback"];
const PER_SENDER = { dmScope: "per-channel-peer" };

const telegram = (settings, more) => ({ channels: { telegram: settings }, ...more });
const allowing = (allowFrom, more) => telegram({ ...ONLY_THE_OWNER, allowFrom }, more);
const alsoWith = (channels, more) => ({
  channels: { telegram: ONLY_THE_OWNER, ...channels },
  ...more,
});
const inSession = (origin, sessionKey) => ({ ...origin, sessionKey });
const bound = (match, more) => ({
  agentId: "main",
  match: { channel: "telegram", ...match },
  ...more,
});
const friends = (...telegram) => ({
  accessGroups: { friends: { type: "message.senders", members: { telegram } } },
});
const linked = (...ids) => ({ session: { ...PER_SENDER, identityLinks: { me: ids } } });
const shop = (...bindings) =>
  alsoWith(
    { discord: { dmPolicy: "open", allowFrom: ["*"] } },
    {
      agents: { entries: { main: {}, shop: {} } },
      bindings: [bound({}), { agentId: "shop", match: { channel: "discord" } }, ...bindings],
    },
  );
const ANN = { kind: "direct", id: "2" };
const linkedOwner = inSession(owner, "agent:main:telegram:direct:me");
const perPeerOwner = inSession(owner, "agent:main:direct:1");

const PRIVATE = {
  "web chat with no channel": [webchat, { channels: { defaults: {} } }],
  "the global session with no channel": [
    inSession(webchat, "global"),
    { channels: {}, session: { scope: "global" } },
  ],
  "main, with only the owner allowed": [owner, allowing(["tg:1", "Telegram:1", " 1"])],
  "main, with an access group of the owner": [
    owner,
    allowing(["accessGroup:friends"], friends("1")),
  ],
  "main, with direct messages off": [webchat, telegram({ dmPolicy: "disabled" })],
  "main, with them off under dm": [webchat, alsoWith({ matrix: { dm: { policy: "disabled" } } })],
  "main, with an open channel disabled": [webchat, telegram({ enabled: false, dmPolicy: "open" })],
  "main, with an account that inherits": [
    owner,
    telegram({ ...ONLY_THE_OWNER, accounts: { b: {} } }),
  ],
  "main, when senders have sessions": [webchat, telegram({}, { session: PER_SENDER })],
  "main, when a binding gives them sessions": [
    webchat,
    telegram({}, { bindings: [bound({}, { session: PER_SENDER })] }),
  ],
  "main, when guests go to another agent": [owner, shop()],
  "a named web chat session": [inSession(webchat, "agent:main:dashboard:7"), telegram({})],
  "the owner's direct chat": [direct(owner), telegram({}, { session: PER_SENDER })],
  "a guest's direct chat": [direct(ann), telegram({}, { session: PER_SENDER })],
  "a link of the owner's ids": [linkedOwner, telegram({}, linked("telegram:1"))],
  "a per-peer chat with one channel": [
    perPeerOwner,
    telegram({}, { session: { dmScope: "per-peer" } }),
  ],
};

const SHARED = {
  "main, with the default of pairing": [webchat, telegram({})],
  "main, with pairing beside a list": [owner, telegram({ dmPolicy: "pairing", allowFrom: [1] })],
  "main, from a channel with no settings": [owner, { channels: {} }],
  "main, with a guest allowed": [owner, allowing([1, 2])],
  "main, with a wildcard": [owner, allowing(["*"])],
  "main, with a guest in an access group": [owner, allowing(["accessGroup:friends"], friends("2"))],
  "main, with an unknown access group": [owner, allowing(["accessGroup:friends"])],
  "main, with the owner's id allowed elsewhere": [owner, alsoWith({ irc: ONLY_THE_OWNER })],
  "main, with a list of the channel's own": [
    owner,
    alsoWith({ "synology-chat": { dmPolicy: "allowlist", allowedUserIds: ["5"] } }),
  ],
  "main, with an open account": [
    owner,
    telegram({ ...ONLY_THE_OWNER, accounts: { shop: { dmPolicy: "open" } } }),
  ],
  "main, with one open chat": [
    owner,
    telegram({ ...ONLY_THE_OWNER, direct: { 2: { allowFrom: [2] } } }),
  ],
  "main, when a binding sends one guest there": [
    webchat,
    telegram(
      {},
      { session: PER_SENDER, bindings: [bound({ peer: ANN }, { session: { dmScope: "main" } })] },
    ),
  ],
  "main, when a binding sends one team there": [
    owner,
    shop(bound({ channel: "discord", teamId: "T" })),
  ],
  "main, when no binding picks an agent": [
    webchat,
    telegram({}, { agents: { ownership: "explicit", entries: { main: {}, shop: {} } } }),
  ],
  "main, when messages are broadcast": [owner, { ...shop(), broadcast: { 2: ["main", "shop"] } }],
  "main, when groups join it": [webchat, { session: { groupScope: "main" } }],
  "main, when calls join it": [
    webchat,
    { plugins: { entries: { "voice-call": { config: { sessionScope: "main" } } } } },
  ],
  "main, to a guest": [ann, {}],
  "a thread of a shared main": [inSession(owner, "agent:main:main:thread:5"), telegram({})],
  "the global session": [
    inSession(webchat, "global"),
    telegram({ groupPolicy: "disabled" }, { session: { scope: "global" } }),
  ],
  "a group": [inGroup(owner), {}],
  "a subagent's session": [inSession(webchat, "agent:main:subagent:1"), {}],
  "a guest's direct chat, to the operator": [{ ...direct(ann), channel: "webchat" }, {}],
  "any session, with several operators": [direct(owner), { gateway: { roles: {} } }],
  "a link with a guest": [linkedOwner, telegram({}, linked("telegram:1", "telegram:2"))],
  "a per-peer chat whose id is free on another channel": [
    perPeerOwner,
    alsoWith({ irc: {} }, { session: { dmScope: "per-peer" } }),
  ],
};

for (const [shown, cases] of [
  [true, PRIVATE],
  [false, SHARED],
]) {
  for (const [where, [origin, config]] of Object.entries(cases)) {
    test(`${shown ? "a" : "no"} mood is shown in ${where}`, async (t) => {
      const { host } = await world(t, { config, settings: { memoryFields: "everyone" } });
      const run = await host.say(origin, "angry");
      assert.ok(run.hint);
      const isOwner = origin.senderId !== ann.senderId || origin.channel === "webchat";
      for (const tool of isOwner ? [...TOOLS, "find_memories", "summarize_memories"] : TOOLS) {
        assert.equal(!(await run.call(`sentiment__${tool}`))?.block, shown, tool);
      }
      for (const tool of ["get_memory_fields", "store_memory"]) {
        const { params } = await run.call(`sentiment__${tool}`);
        assert.equal(params.session_id !== "openclaw|nobody", shown, tool);
      }
      assert.match(await host.mood(origin), shown ? /^About/ : /private/);
    });
  }
}

test("a channel that runs without settings is taken to let people pair", async (t) => {
  const { host } = await world(t, { config: { channels: {} } });
  assert.equal(await host.mood(webchat), "About main");
  await host.say(owner, "hello");
  assert.match(await host.mood(webchat), /on telegram/);
});

test("a heartbeat recalls no memories into a session that a guest can join", async (t) => {
  const { host } = await world(t, { config: telegram({}) });
  const run = await host.run({ sessionKey: owner.sessionKey, trigger: "heartbeat" });
  assert.match((await run.call("sentiment__find_memories")).blockReason, /on telegram/);
});

test("the owner can still teach and register extractors in a shared main session", async (t) => {
  const { host } = await world(t, { config: telegram({}) });
  const run = await host.say(owner, "hello");
  assert.equal(await run.call("sentiment__register_extractor"), undefined);
  assert.match(await host.mood(owner, 'teach "no spoons" tired'), /^Taught/);
});
