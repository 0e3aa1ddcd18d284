// Calls the service's HTTP routes.

import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

/** The service answered, and said no. Its reason never quotes a message. */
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
  #headers;

  /** @param {{url: string, token?: string}} settings */
  constructor({ url, token }) {
    this.#url = url.replace(/\/+$/, "");
    this.#headers = { authorization: `Bearer ${token ?? ""}`, "content-type": "application/json" };
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {AbortSignal} signal
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async call(method, path, signal, body) {
    // Not `fetch`, which OpenClaw points at the environment's proxy. Turns are too far apart for
    // a connection to be worth keeping.
    const { request } = this.#url.startsWith("https:") ? https : http;
    const options = { method, signal, headers: this.#headers, agent: false };
    /** @type {http.IncomingMessage} */
    const response = await new Promise((resolve, reject) => {
      request(this.#url + path, options, resolve)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
    const answer = await text(response);
    const { statusCode = 0 } = response;
    if (statusCode >= 300) throw new Refusal(statusCode, answer);
    return answer ? JSON.parse(answer) : undefined;
  }
}
