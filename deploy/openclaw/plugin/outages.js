// Keeps failures away from the turn, and logs each outage once.

export class Outages {
  #logger;
  #outage;

  /**
   * @param {{info(text: string): void, warn(text: string): void}} logger
   * @param {{logged: boolean}} outage
   */
  constructor(logger, outage) {
    this.#logger = logger;
    this.#outage = outage;
  }

  /**
   * @template Result
   * @param {Promise<Result>} work
   * @returns {Promise<Result | undefined>} Nothing if the work failed.
   */
  watch(work) {
    return work.catch((error) => void this.failed(error));
  }

  failed(/** @type {unknown} */ cause) {
    if (this.#outage.logged) return;
    this.#outage.logged = true;
    this.#logger.warn(
      `sentiment: turns go on without a hint (${describe(cause)}). Run \`sentiment doctor\`.`,
    );
  }

  /** An outage ends when a reading next comes in time. */
  recovered() {
    if (this.#outage.logged) this.#logger.info("sentiment: readings arrive again.");
    this.#outage.logged = false;
  }
}

/**
 * Kafka's client and Node's sockets both nest the error that says what is wrong.
 * @param {unknown} cause
 * @returns {string}
 */
function describe(cause) {
  if (!(cause instanceof Error)) return String(cause);
  const inner = cause instanceof AggregateError ? cause.errors[0] : cause.cause;
  return inner ? describe(inner) : cause.message;
}
