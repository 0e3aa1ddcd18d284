// Times the plugin for bench/clients.py: from a message's arrival to its turn's hint.
// A real gateway does other work between the two, which hides some of this delay.

import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Host } from "../tests/hosts/openclaw/plugin/host.js";

const { folder, settings, messages, pause_ms } = await json(process.stdin);
const config = { agents: { defaults: { userTimezone: "Europe/Lisbon" } } };
const host = await Host.start(folder, { settings, config, stateDir: folder });
const delays = [];
let hints = 0;
for (const [index, content] of messages.entries()) {
  const origin = { sessionKey: `agent:main:bench:${Math.floor(index / 20)}`, channel: "webchat" };
  const start = performance.now();
  const run = await host.say(origin, content);
  delays.push(performance.now() - start);
  if (run.hint) hints++;
  run.reply("Here is what I found.");
  await sleep(pause_ms);
}
await host.stop();
console.log(JSON.stringify({ delays, hints, log: host.log }));
