// Calls the service's HTTP routes.

/** @import { Settings } from "./types.js" */
import { createHmac, randomBytes } from "node:crypto";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { urlToHttpOptions } from "node:url";

const ON_THIS_MACHINE = /^http:\/\/(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/i;
const TIMEOUT_MS = 10_000;

export function requestTimeout() {
  return AbortSignal.timeout(TIMEOUT_MS);
}

/** An error status from the service. Its reason never quotes a message. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} body
   */
  constructor(status, body) {
    super(/^\{"error"/.test(body) ? JSON.parse(body).error : `the service answered ${status}`);
    this.status = status;
  }
}

export class Bridge {
  #url;
  #token;
  #trusted;

  /** @param {Settings} settings */
  constructor({ url, token = "", trustUrl }) {
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
    // Any account on this machine can take the port while the service is down.
    this.#trusted = trustUrl ?? !ON_THIS_MACHINE.test(url);
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {AbortSignal} signal
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async call(method, path, signal, body) {
    const headers = { "content-type": "application/json" };
    const response = await this.send(path, { method, signal, headers }, JSON.stringify(body));
    const answer = await text(response);
    const { statusCode = 0 } = response;
    if (statusCode >= 300) throw new Refusal(statusCode, answer);
    return answer ? JSON.parse(answer) : undefined;
  }

  /**
   * Send a request with the token, on a connection that closes after the response.
   * @param {string} path
   * @param {{method: string, signal: AbortSignal, headers: http.OutgoingHttpHeaders}} request
   * @param {string | Buffer} [body]
   */
  async send(path, { method, signal, headers: given }, body) {
    const headers = { ...given, authorization: `Bearer ${this.#token}`, connection: "close" };
    const proven = this.#trusted ? undefined : await this.#provenConnection(signal);
    const route = proven ? { createConnection: () => proven } : { agent: false };
    return this.#request(path, { method, signal, headers, ...route }, body);
  }

  /**
   * Connect, and check by challenge and response that the other end knows the token.
   * @param {AbortSignal} signal
   */
  async #provenConnection(signal) {
    const { hostname, port } = urlToHttpOptions(new URL(this.#url));
    const address = { host: hostname ?? "", port: Number(port ?? 80) };
    const nonce = randomBytes(16).toString("hex");
    const signature = (/** @type {string} */ signer) =>
      createHmac("sha256", this.#token).update(`${signer} ${address.port} ${nonce}`).digest("hex");
    const challenge = `${nonce}.${signature("client")}`;
    const headers = { "x-sentiment-challenge": challenge, connection: "keep-alive" };

    // Each request reports its own errors. One between two requests must not crash the gateway.
    const socket = connect({ ...address, noDelay: true }).on("error", () => {});
    try {
      const createConnection = () => socket;
      const response = await this.#request("/healthz", { signal, headers, createConnection });
      if (response.headers["x-sentiment-proof"] !== signature("service")) {
        throw new Error(`the program at ${this.#url} does not know our token, so it got nothing`);
      }
      await text(response);
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  /**
   * Not `fetch`, which OpenClaw points at the environment's proxy. Turns are too far apart for a
   * connection to be worth keeping.
   * @param {string} path
   * @param {http.RequestOptions} options
   * @param {string | Buffer} [body]
   * @returns {Promise<http.IncomingMessage>}
   */
  #request(path, options, body) {
    const { request } = this.#url.startsWith("https:") ? https : http;
    return new Promise((resolve, reject) => {
      request(this.#url + path, options, resolve)
        .on("error", reject)
        .end(body);
    });
  }
}
