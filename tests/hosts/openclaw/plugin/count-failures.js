// Reads a list that says whether each tool call failed. Prints whether each published an action.

import { json } from "node:stream/consumers";
import { onAgentEvent } from "../../../../hosts/sentiment_hosts/openclaw/plugin/actions.js";

const published = [];
const plugin = {
  conversations: { runs: new Map([["run", {}]]), solePerson: () => ({ who: "owner" }) },
  optOuts: new Set(),
  outages: { watch() {} },
  windows: { publish: () => published.splice(-1, 1, true) },
};
for (const isError of await json(process.stdin)) {
  published.push(false);
  onAgentEvent(plugin, { runId: "run", stream: "tool", data: { phase: "result", isError } });
}
console.log(JSON.stringify(published));
