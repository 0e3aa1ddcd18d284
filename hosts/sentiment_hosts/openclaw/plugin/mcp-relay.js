// Passes OpenClaw's MCP calls on to the service, from a route on the gateway's own port.
// OpenClaw would hand the token to whatever holds the service's port, and for a stdio server it
// keeps one process for each session.

/** @import { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http" */
/** @import { Bridge } from "./bridge.js" */
import { hash, timingSafeEqual } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";

export const RELAY_PATH = "/sentiment/mcp";

const FORWARDED_HEADERS = /^(accept|content-type|mcp-.+)$/;

/**
 * @param {Bridge} bridge
 * @param {string} key
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 */
export async function relay(bridge, key, request, response) {
  const { method = "", headers } = request;
  const [given, wanted] = [headers.authorization ?? "", `Bearer ${key}`];
  if (!timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", wanted, "buffer"))) {
    return void response.writeHead(401).end();
  }
  // A GET opens a stream of notifications about resources, which the plugin blocks.
  if (method === "GET") return void response.writeHead(405).end();

  const callerLeft = new AbortController();
  response.on("close", () => callerLeft.abort());
  try {
    const onward = { method, signal: callerLeft.signal, headers: forwarded(headers) };
    const answer = await bridge.send("/mcp", onward, await buffer(request));
    await pipeline(answer, response.writeHead(answer.statusCode ?? 502, forwarded(answer.headers)));
  } catch {
    if (!response.headersSent) response.writeHead(503).end("The sentiment service is not there.");
  }
}

function forwarded(/** @type {IncomingHttpHeaders} */ headers) {
  const entries = Object.entries(headers).filter(([name]) => FORWARDED_HEADERS.test(name));
  return Object.fromEntries(entries);
}
