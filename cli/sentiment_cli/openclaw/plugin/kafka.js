// Publishes messages straight to the Kafka topic.

/** @import { KafkaSettings, Message } from "./types.js" */
import { readFileSync } from "node:fs";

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

  async send(/** @type {Message} */ message) {
    const record = { topic: this.#name, key: message.session_id, value: JSON.stringify(message) };
    await (await this.#producer).send({ messages: [record] });
  }

  async close() {
    const producer = await this.#producer.catch(() => undefined);
    await producer?.close();
  }
}

/** @param {KafkaSettings} settings */
async function makeProducer({ brokers, sasl, tls }) {
  // Imported here because it is installed only for those who use it.
  const kafka = await import("@platformatic/kafka");
  const read = (/** @type {string | undefined} */ path) => (path ? readFileSync(path) : undefined);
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
    ...(sasl && { sasl }),
    ...(tls && { tls: { ca: read(tls.caFile), cert: read(tls.certFile), key: read(tls.keyFile) } }),
  });
}
