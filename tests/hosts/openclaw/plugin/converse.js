// Has the owner say each argument to the plugin in a folder, whose settings are on standard input.
// Prints what each turn gave, and the log.

import { json } from "node:stream/consumers";
import { Host, MAIN } from "./host.js";

const [folder, stateDir, ...lines] = process.argv.slice(2);
const host = await Host.start(folder, { settings: await json(process.stdin), stateDir });
const owner = { sessionKey: MAIN, channel: "webchat" };
const given = [];
for (const line of lines) {
  const isMood = line.startsWith("/mood");
  given.push(isMood ? await host.mood(owner, line.slice(5)) : (await host.say(owner, line)).hint);
}
await host.stop();
console.log(JSON.stringify({ given, log: host.log.join("\n") }));
