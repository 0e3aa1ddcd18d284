// Reads and writes the service's windows. Each has a queue, so its requests keep their order.

/** @import { Action, MemoryFields, Message, Reading, Shared } from "./types.js" */
import { requestTimeout } from "./bridge.js";

const MAX_SESSIONS = 200_000;

export class Windows {
  #bridge;
  #shared;

  /**
   * @param {import("./bridge.js").Bridge} bridge
   * @param {Pick<Shared, "queues" | "topic">} shared
   */
  constructor(bridge, shared) {
    this.#bridge = bridge;
    this.#shared = shared;
  }

  /** @returns {Promise<Reading>} The reading once the message has counted. */
  async push(/** @type {Message} */ message) {
    const answer = await this.publish(message);
    // Outside the queue, so that Kafka gets the next message even while no worker answers.
    const path = `${sessionPath(message.session_id)}?after=${encodeURIComponent(message.id)}`;
    return answer ?? this.#bridge.call("GET", path, requestTimeout());
  }

  /** @returns {Promise<Reading | void>} Only the bridge answers with a reading. */
  publish(/** @type {Message | Action} */ record) {
    const { topic } = this.#shared;
    return this.#enqueue(record.session_id, (signal) =>
      topic ? topic.send(record) : this.#bridge.call("POST", "/v1/messages", signal, record),
    );
  }

  /** @returns {Promise<Reading>} */
  read(/** @type {string} */ windowId) {
    return this.#request(windowId, "GET", sessionPath(windowId));
  }

  /** @returns {Promise<string>} */
  async explain(/** @type {string} */ windowId) {
    const path = `/v1/explanations/${encodeURIComponent(windowId)}`;
    return (await this.#request(windowId, "GET", path)).text;
  }

  /** @returns {Promise<MemoryFields>} */
  memoryFields(/** @type {string} */ windowId) {
    return this.#request(windowId, "GET", `/v1/memory-fields/${encodeURIComponent(windowId)}`);
  }

  async reset(/** @type {string} */ windowId) {
    await this.#request(windowId, "DELETE", sessionPath(windowId));
  }

  /**
   * @param {string} windowId
   * @param {{verdict: string, actual?: string}} feedback
   */
  async giveFeedback(windowId, feedback) {
    await this.#request(windowId, "POST", "/v1/feedback", { session_id: windowId, ...feedback });
  }

  /** @returns {Promise<string[]>} */
  async list() {
    return (await this.#bridge.call("GET", `/v1/sessions?limit=${MAX_SESSIONS}`, requestTimeout()))
      .sessions;
  }

  /**
   * @param {string} windowId
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   */
  #request(windowId, method, path, body) {
    return this.#enqueue(windowId, (signal) => this.#bridge.call(method, path, signal, body));
  }

  /**
   * @template Result
   * @param {string} windowId
   * @param {(signal: AbortSignal) => Promise<Result>} work
   */
  #enqueue(windowId, work) {
    const { queues } = this.#shared;
    // Time in the queue counts too, so a service that hangs cannot make it grow without end.
    const signal = requestTimeout();
    const result = Promise.resolve(queues.get(windowId)).then(() => {
      signal.throwIfAborted();
      return work(signal);
    });
    const leave = () => queues.get(windowId) === settled && queues.delete(windowId);
    /** @type {Promise<unknown>} */
    const settled = result.then(leave, leave);
    queues.set(windowId, settled);
    return result;
  }
}

function sessionPath(/** @type {string} */ windowId) {
  return `/v1/sessions/${encodeURIComponent(windowId)}`;
}
