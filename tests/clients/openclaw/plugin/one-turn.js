// Takes one turn with the plugin in a folder and the settings on standard input. Prints its log.

import { json } from "node:stream/consumers";
import { Host, MAIN } from "./host.js";

const [folder] = process.argv.slice(2);
const host = await Host.start(folder, { settings: await json(process.stdin), stateDir: folder });
await host.say({ sessionKey: MAIN, channel: "webchat" }, "hello");
await host.stop();
console.log(host.log.join("\n"));
