// Publishes messages straight to the Kafka topic.

/** @import { Action, KafkaSettings, Message } from "./types.js" */
import { readFileSync, statSync } from "node:fs";
import { uptime } from "node:os";

export class MessagesTopic {
  #name;
  #producer;

  /** @param {KafkaSettings} settings */
  constructor(settings) {
    this.#name = settings.topic;
    this.#producer = makeProducer(settings);
  }

  /** Connect ahead of the first message, which would otherwise miss its deadline. */
  async connect() {
    await (await this.#producer).metadata({ topics: [this.#name] });
  }

  async send(/** @type {Message | Action} */ record) {
    const message = { topic: this.#name, key: record.session_id, value: JSON.stringify(record) };
    await (await this.#producer).send({ messages: [message] });
  }

  async close() {
    const producer = await this.#producer.catch(() => undefined);
    await producer?.close();
  }
}

/** @param {KafkaSettings} settings */
async function makeProducer({ brokers, listeningFile, sasl, tls }) {
  // Imported here because it is installed only for those who use it.
  const kafka = await import("@platformatic/kafka");
  const read = (/** @type {string | undefined} */ path) => (path ? readFileSync(path) : undefined);
  // Called at each login. The client reconnects to whatever program has taken a stopped broker's
  // port, and that program must not get the password.
  const password = () => {
    if (listeningFile && !isListening(listeningFile, brokers)) {
      throw new Error("the local broker is not running");
    }
    return sasl?.password ?? "";
  };
  return new kafka.Producer({
    clientId: "sentiment-openclaw",
    bootstrapBrokers: brokers,
    serializers: kafka.stringSerializers,
    // The same partition for a key as the bridge and Java choose, which the default does not give.
    partitioner: kafka.compatibilityPartitioner,
    // A retry is safe without idempotence, since a message's id makes it count once.
    acks: kafka.ProduceAcks.ALL,
    retryDelay: 200,
    metadataMaxAge: 300_000,
    ...(sasl && { sasl: { ...sasl, password } }),
    ...(tls && { tls: { ca: read(tls.caFile), cert: read(tls.certFile), key: read(tls.keyFile) } }),
  });
}

/**
 * Whether the process that the file names still runs. A broker that was killed leaves the file.
 * @param {string} path
 * @param {string[]} brokers
 */
function isListening(path, brokers) {
  try {
    const [pid, port] = readFileSync(path, "utf8").trim().split(" ");
    const sinceBoot = statSync(path).mtimeMs > Date.now() - uptime() * 1000;
    return sinceBoot && brokers.includes(`127.0.0.1:${port}`) && process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}
