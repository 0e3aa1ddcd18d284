// The plugin between a stand-in host and a service that records what it is asked.

import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Host, MAIN } from "./host.js";

const PLUGIN = join(import.meta.dirname, "../../../../hosts/sentiment_hosts/openclaw/plugin");
const GROUP = "agent:main:telegram:group:-1";
const PHRASE = { phrase: "no spoons", mood: "tired" };

export const MOOD = { metadata: { emotion: "frustrated" }, tags: ["emotion:frustrated"] };
export const ONLY_THE_OWNER = { dmPolicy: "allowlist", allowFrom: [1] };
const OWNER_ALONE = {
  commands: { ownerAllowFrom: ["telegram:1"] },
  channels: { telegram: ONLY_THE_OWNER },
};
export const webchat = { sessionKey: MAIN, channel: "webchat" };
export const owner = { sessionKey: MAIN, channel: "telegram", senderId: "1" };
export const ann = { ...owner, senderId: "2" };
export const bob = { ...owner, senderId: "3" };
export const direct = (origin) => ({
  ...origin,
  sessionKey: `agent:main:telegram:direct:${origin.senderId}`,
});
export const inGroup = (origin) => ({ ...origin, sessionKey: GROUP });

/** Its hint for a window is that window's id, once the window has been sent "angry". */
class Service {
  requests = [];
  messages = [];
  feedback = [];
  phraseCalls = [];
  angry = new Set();
  /** Runs before each answer. It may wait, or return a status to fail with. */
  obstacle = async () => undefined;

  async answer(request, response) {
    const body = JSON.parse((await text(request)) || "{}");
    this.requests.push(JSON.stringify([request.url, request.headers, body]));
    const [, , route, inPath = ""] = request.url.split("?")[0].split("/");
    const id = body.session_id ?? decodeURIComponent(inPath);
    response.statusCode = (await this.obstacle(body)) ?? 200;
    if (response.statusCode !== 200) return response.end('{"error":"Refused for a reason."}');
    if (route === "messages") this.messages.push(body);
    if (route === "feedback") this.feedback.push(body);
    if (route === "phrases") {
      this.phraseCalls.push([request.method, request.url, body]);
      return response.end(JSON.stringify({ ...PHRASE, phrases: [PHRASE] }));
    }
    if (body.content === "angry") this.angry.add(id);
    if (request.method === "DELETE") this.angry.delete(id);
    const hint = this.angry.has(id) ? id : "";
    const mood = hint ? MOOD : { metadata: {}, tags: [] };
    response.end(JSON.stringify({ hint, text: `About ${id}`, sessions: [...this.angry], ...mood }));
  }
}

export async function world(test, { settings, config } = {}) {
  const service = new Service();
  const server = createServer((request, response) => service.answer(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stateDir = mkdtempSync(join(tmpdir(), "plugin-"));
  test.after(() => {
    server.close().closeAllConnections();
    rmSync(stateDir, { recursive: true });
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  const restart = () =>
    Host.start(PLUGIN, {
      settings: { url, trustUrl: true, deadlineMs: 5000, ...settings },
      config: { ...OWNER_ALONE, ...config },
      stateDir,
    });
  return { host: await restart(), restart, service, stateDir };
}
