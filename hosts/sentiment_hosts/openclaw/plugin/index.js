// The plugin's entry: joins its parts to OpenClaw's hooks. The service does all the scoring.

/** @import { Api, Plugin, Settings, Shared } from "./types.js" */
import { join } from "node:path";
import { hearAgentEvent } from "./actions.js";
import { Audience } from "./audience.js";
import { Bridge } from "./bridge.js";
import { Conversations } from "./conversations.js";
import { hearMessage, hearReply, hearTranscript } from "./hearing.js";
import { MessagesTopic } from "./kafka.js";
import { Marks } from "./marks.js";
import { RELAY_PATH, relay } from "./mcp-relay.js";
import { answerMood } from "./mood.js";
import { Outages } from "./outages.js";
import { People } from "./people.js";
import { Recent } from "./recent.js";
import { prepareToolCall } from "./tools.js";
import { endSession, noteEndOfRun, noteRuntime, startTurn } from "./turns.js";
import { Windows } from "./windows.js";

const SHARED = Symbol.for("sentiment-archaeology.v1");
// A reload can bring a new release into a process that still holds the state of an old one.
const SHARED_SHAPE = 2;

/**
 * OpenClaw loads this module several times in one process, and gives each copy some hooks.
 * @returns {Shared}
 */
function sharedState() {
  const store = /** @type {Record<symbol, Shared>} */ (/** @type {unknown} */ (globalThis));
  if (store[SHARED]?.shape === SHARED_SHAPE) return store[SHARED];
  return (store[SHARED] = {
    shape: SHARED_SHAPE,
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
  const bridge = new Bridge(settings);
  const hostConfig = () => api.runtime.config.current();
  const marks = (/** @type {string} */ name) =>
    new Marks(() => join(api.runtime.state.resolveStateDir(), "sentiment", name), outages);
  return {
    settings,
    outages,
    bridge,
    conversations: shared.conversations,
    people: new People(hostConfig, settings, shared.senderNames),
    audience: new Audience(hostConfig, marks("visited-v1")),
    windows: new Windows(bridge, shared),
    optOuts: marks("opted-out-v1"),
    defaultModel(agentId) {
      const cfg = /** @type {Api["config"]} */ (hostConfig());
      return api.runtime.modelConfig.resolveDefaultModelForAgent({ cfg, agentId }).model;
    },
  };
}

export default {
  id: "sentiment",

  /** @param {Api} api */
  register(api) {
    if (api.registrationMode === "cli-metadata") return;
    const shared = sharedState();
    const plugin = assemble(api, shared);

    api.on("message_received", (event, { channelId, accountId }) => {
      const origin = { ...event, channel: channelId };
      plugin.people.learnNumber(origin, event.metadata?.senderE164);
      // OpenClaw, not the person, writes the text that stands for a shared location.
      const content = event.location ? (event.location.caption ?? "") : event.content;
      hearMessage(plugin, origin, { ...event, accountId, content });
    });
    api.registerHook(
      "message:transcribed",
      ({ sessionKey, context }) => {
        const voice = /** @type {import("./types.js").Transcribed} */ (context);
        const origin = { sessionKey, channel: voice.channelId, senderId: voice.senderId };
        hearTranscript(plugin, origin, { ...voice, content: voice.transcript });
      },
      { name: "sentiment-voice", description: "Reads the transcripts of voice messages." },
    );
    api.on("before_prompt_build", (_event, context) => startTurn(plugin, context));
    api.on("before_tool_call", (event, { runId }) => prepareToolCall(plugin, event, runId));
    api.on("llm_output", (event) => {
      noteRuntime(plugin, event);
      hearReply(plugin, event);
    });
    api.on("session_end", (event) => endSession(plugin, event));
    api.agent.events.registerAgentEventSubscription({
      id: "sentiment-actions",
      streams: ["lifecycle", "tool"],
      handle(event) {
        noteEndOfRun(plugin, event);
        hearAgentEvent(plugin, event);
      },
    });

    api.registerCommand({
      name: "mood",
      description: "See how your messages are read; or reset, off, on, right, wrong",
      acceptsArgs: true,
      // Whoever is read must be able to look and to opt out. It touches only their own window.
      requireAuth: false,
      handler: async (context) => ({ text: await answerMood(plugin, context, context.args) }),
    });

    const { kafka, relayKey } = plugin.settings;
    if (relayKey) {
      api.registerHttpRoute({
        path: RELAY_PATH,
        auth: "plugin",
        // Not awaited, since OpenClaw holds up a reload for as long as a handler runs.
        handler: (request, response) => void relay(plugin.bridge, relayKey, request, response),
      });
    }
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
