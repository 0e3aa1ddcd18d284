// The plugin's entry: joins its parts to OpenClaw's hooks. The service does all the scoring.

/** @import { Api, Plugin, Settings, Shared } from "./types.js" */
import { Bridge } from "./bridge.js";
import { Conversations } from "./conversations.js";
import { MessagesTopic } from "./kafka.js";
import { answerMood } from "./mood.js";
import { OptOuts } from "./opt-outs.js";
import { Outages } from "./outages.js";
import { People } from "./people.js";
import { Recent } from "./recent.js";
import { prepareToolCall } from "./tools.js";
import { endSession, hearMessage, hearReply, startTurn } from "./turns.js";
import { Windows } from "./windows.js";

/** OpenClaw loads this module several times in one process, and gives each copy some hooks. */
function sharedState() {
  const store = /** @type {Record<symbol, Shared>} */ (/** @type {unknown} */ (globalThis));
  return (store[Symbol.for("sentiment-archaeology.v1")] ??= {
    conversations: new Conversations(),
    senderNames: new Recent(),
    queues: new Map(),
    outage: { logged: false },
  });
}

/**
 * @param {Api} api
 * @param {Shared} shared
 * @returns {Plugin}
 */
function assemble(api, shared) {
  const settings = /** @type {Settings} */ (api.pluginConfig);
  const outages = new Outages(api.logger, shared.outage);
  return {
    settings,
    outages,
    conversations: shared.conversations,
    people: new People(() => api.runtime.config.current(), settings, shared.senderNames),
    windows: new Windows(new Bridge(settings), shared),
    optOuts: new OptOuts(() => api.runtime.state.resolveStateDir(), outages),
  };
}

export default {
  id: "sentiment",

  /** @param {Api} api */
  register(api) {
    if (api.registrationMode === "cli-metadata") return;
    const shared = sharedState();
    const plugin = assemble(api, shared);

    api.on("message_received", (event, { channelId }) => {
      const origin = { ...event, channel: channelId };
      plugin.people.learnNumber(origin, event.metadata?.senderE164);
      // OpenClaw, not the person, writes the text that stands for a shared location.
      const content = event.location ? (event.location.caption ?? "") : event.content;
      hearMessage(plugin, origin, { ...event, content });
    });
    api.registerHook(
      "message:transcribed",
      ({ sessionKey, context }) => {
        const voice = /** @type {import("./types.js").Transcribed} */ (context);
        const origin = { sessionKey, channel: voice.channelId, senderId: voice.senderId };
        hearMessage(plugin, origin, { ...voice, content: voice.transcript });
      },
      { name: "sentiment-voice", description: "Reads the transcripts of voice messages." },
    );
    api.on("before_prompt_build", (_event, context) => startTurn(plugin, context));
    api.on("before_tool_call", (event, { runId }) => prepareToolCall(plugin, event, runId));
    api.on("llm_output", (event) => hearReply(plugin, event));
    api.on("session_end", (event) => endSession(plugin, event));

    api.registerCommand({
      name: "mood",
      description: "See how your messages are read; or reset, off, on, right, wrong",
      acceptsArgs: true,
      // Whoever is read must be able to look and to opt out. It touches only their own window.
      requireAuth: false,
      handler: async (context) => ({ text: await answerMood(plugin, context, context.args) }),
    });

    const { kafka } = plugin.settings;
    if (!kafka) return;
    api.registerService({
      id: "sentiment-kafka",
      start() {
        shared.topic = new MessagesTopic(kafka);
        void plugin.outages.watch(shared.topic.connect());
      },
      async stop() {
        const { topic } = shared;
        shared.topic = undefined;
        await topic?.close();
      },
    });
  },
};
