// Subscribes, pushes, waits for the notification and reads, with a TypeScript SDK client.
const [flavour, transportName, sessionId, content, python] = process.argv.slice(2);
const isV1 = flavour === "v1";
const load = (v1, v2) =>
  import(isV1 ? `@modelcontextprotocol/sdk/${v1}` : `@modelcontextprotocol/client${v2}`);

async function openTransport() {
  if (transportName === "stdio") {
    const { StdioClientTransport } = await load("client/stdio.js", "/stdio");
    const args = ["-m", "sentiment_cli", "serve", "--stdio"];
    return new StdioClientTransport({ command: python, args, env: process.env });
  }
  const { StreamableHTTPClientTransport } = await load("client/streamableHttp.js", "");
  const url = new URL(`http://127.0.0.1:${process.env.SENTIMENT_PORT}/mcp`);
  const headers = { Authorization: `Bearer ${process.env.SENTIMENT_TOKEN}` };
  return new StreamableHTTPClientTransport(url, { requestInit: { headers } });
}

const { Client } = await load("client/index.js", "");
const options = flavour === "v2-auto" ? { versionNegotiation: { mode: "auto" } } : {};
const client = new Client({ name: "test", version: "1" }, options);
const updated = isV1
  ? (await load("types.js")).ResourceUpdatedNotificationSchema
  : "notifications/resources/updated";
const notified = new Promise((resolve) => client.setNotificationHandler(updated, resolve));
await client.connect(await openTransport());

const uri = `sentiment://sessions/${encodeURIComponent(sessionId)}/strategy`;
if (flavour === "v2-auto") await client.listen({ resourceSubscriptions: [uri] });
else await client.subscribeResource({ uri });
await client.listTools(); // From here on the client checks each result against its schema.

const message = { role: "user", content, session_id: sessionId };
const pushed = await client.callTool({ name: "push_message", arguments: message });
const { contents } = await client.readResource({ uri: (await notified).params.uri });
const misspelt = await client.callTool({ name: "get_state", arguments: { sessionId } });
console.log(
  JSON.stringify({
    emotion: pushed.structuredContent.emotion,
    style: JSON.parse(contents[0].text).style,
    refused: misspelt.isError,
  }),
);
await client.close();
