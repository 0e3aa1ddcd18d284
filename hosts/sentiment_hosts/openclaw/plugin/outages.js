// Keeps failures away from the turn, and logs each outage once.

const LATE = Symbol("late");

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

  /**
   * An outage ends when an answer next comes in time.
   * @template Result
   * @param {number} deadlineMs
   * @param {Promise<Result | undefined>} work
   * @returns {Promise<Result | undefined>} Nothing if the work failed or is late.
   */
  async within(deadlineMs, work) {
    /** @type {NodeJS.Timeout | undefined} */
    let timer;
    /** @type {Promise<typeof LATE>} */
    const deadline = new Promise((end) => (timer = setTimeout(end, deadlineMs, LATE)));
    const first = await Promise.race([this.watch(work), deadline]);
    clearTimeout(timer);
    if (first === LATE) return void this.failed(`no answer within ${deadlineMs} ms`);
    if (first && this.#outage.logged) {
      this.#outage.logged = false;
      this.#logger.info("sentiment: the service answers again.");
    }
    return first;
  }

  failed(/** @type {unknown} */ cause) {
    if (this.#outage.logged) return;
    this.#outage.logged = true;
    this.#logger.warn(
      `sentiment: turns go on without a hint (${describe(cause)}). Run \`sentiment doctor\`.`,
    );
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
