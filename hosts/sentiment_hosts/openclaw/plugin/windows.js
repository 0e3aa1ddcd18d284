// The service's windows. What is asked of one window happens in the order asked.

/** @import { Action, MemoryFields, Message, Reading, Shared } from "./types.js" */

// This counts from the asking, so a service that hangs cannot make a queue grow without end.
const GIVE_UP_MS = 10_000;
const MOST_SESSIONS = 200_000;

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
    const query = `?after=${encodeURIComponent(message.id)}`;
    return answer ?? this.#bridge.call("GET", sessionPath(message.session_id) + query, patience());
  }

  /** @returns {Promise<Reading | void>} Only the bridge answers with a reading. */
  publish(/** @type {Message | Action} */ record) {
    const { topic } = this.#shared;
    return this.#inOrder(record.session_id, (signal) =>
      topic ? topic.send(record) : this.#bridge.call("POST", "/v1/messages", signal, record),
    );
  }

  /** @returns {Promise<Reading>} */
  read(/** @type {string} */ windowId) {
    return this.#ask(windowId, "GET", sessionPath(windowId));
  }

  /** @returns {Promise<string>} */
  async explain(/** @type {string} */ windowId) {
    const path = `/v1/explanations/${encodeURIComponent(windowId)}`;
    return (await this.#ask(windowId, "GET", path)).text;
  }

  /** @returns {Promise<MemoryFields>} */
  memoryFields(/** @type {string} */ windowId) {
    return this.#ask(windowId, "GET", `/v1/memory-fields/${encodeURIComponent(windowId)}`);
  }

  async reset(/** @type {string} */ windowId) {
    await this.#ask(windowId, "DELETE", sessionPath(windowId));
  }

  /**
   * @param {string} windowId
   * @param {{verdict: string, actual?: string}} feedback
   */
  async giveFeedback(windowId, feedback) {
    await this.#ask(windowId, "POST", "/v1/feedback", { session_id: windowId, ...feedback });
  }

  /** @returns {Promise<string[]>} */
  async list() {
    return (await this.#bridge.call("GET", `/v1/sessions?limit=${MOST_SESSIONS}`, patience()))
      .sessions;
  }

  /**
   * @param {string} windowId
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   */
  #ask(windowId, method, path, body) {
    return this.#inOrder(windowId, (signal) => this.#bridge.call(method, path, signal, body));
  }

  /**
   * @template Result
   * @param {string} windowId
   * @param {(signal: AbortSignal) => Promise<Result>} work
   */
  #inOrder(windowId, work) {
    const { queues } = this.#shared;
    const signal = patience();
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

function patience() {
  return AbortSignal.timeout(GIVE_UP_MS);
}

function sessionPath(/** @type {string} */ windowId) {
  return `/v1/sessions/${encodeURIComponent(windowId)}`;
}
