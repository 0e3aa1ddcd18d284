// The plugin's entry: joins its parts to OpenClaw's hooks. The service does all the scoring.

/** @import { Api, HostConfig, Plugin, Settings, Shared } from "./types.js" */
import { onAgentEvent } from "./actions.js";
import { BoundedMap } from "./bounded-map.js";
import { Bridge } from "./bridge.js";
import { Conversations } from "./conversations.js";
import { MessagesTopic } from "./kafka.js";
import { RELAY_PATH, relay } from "./mcp-relay.js";
import { onMessage, onReply, onVoiceTranscript } from "./messages.js";
import { answerMood } from "./mood.js";
import { OptOuts } from "./opt-outs.js";
import { Outages } from "./outages.js";
import { People } from "./people.js";
import { SessionPrivacy } from "./session-privacy.js";
import { prepareToolCall } from "./tools.js";
import { BUILT_IN_RUNTIME, endSession, noteEndOfRun, noteRuntime, startTurn } from "./turns.js";
import { Windows } from "./windows.js";

const SHARED = Symbol.for("sentiment-archaeology.v1");
// A reload can bring a new release into a process that still holds the state of an old one.
const SHARED_VERSION = 5;

/**
 * OpenClaw loads this module several times in one process, and gives each copy some hooks.
 * @returns {Shared}
 */
function sharedState() {
  const store = /** @type {Record<symbol, Shared>} */ (/** @type {unknown} */ (globalThis));
  if (store[SHARED]?.version === SHARED_VERSION) return store[SHARED];
  return (store[SHARED] = {
    version: SHARED_VERSION,
    conversations: new Conversations(),
    senderNames: new BoundedMap(),
    channelsSeen: new Set(),
    queues: new Map(),
    outage: { logged: false },
  });
}

/**
 * A gateway that is told to skip its channels hides their settings from plugins. They still decide
 * who can join a session after its next start, so they are taken from the configuration file.
 * @param {Api} api
 * @returns {() => HostConfig}
 */
function hostConfigReader({ runtime, logger }) {
  const { OPENCLAW_SKIP_CHANNELS, OPENCLAW_SKIP_PROVIDERS } = process.env;
  if (!OPENCLAW_SKIP_CHANNELS && !OPENCLAW_SKIP_PROVIDERS) return () => runtime.config.current();
  /** @type {() => HostConfig | null} */
  let asWritten = () => null;
  import("openclaw/plugin-sdk/runtime-config-snapshot").then(
    (sdk) => (asWritten = sdk.getRuntimeConfigSourceSnapshot),
    () => logger.warn("sentiment: the channels' settings are hidden, so main sessions are shared."),
  );
  return () => {
    const { channels } = asWritten() ?? { channels: { "an unknown channel": {} } };
    return { ...runtime.config.current(), channels };
  };
}

/**
 * A turn's context does not name the runtime that will answer, so OpenClaw's own rule is asked.
 * @param {Api} api
 * @param {() => HostConfig} hostConfig
 * @returns {Plugin["runtimeOf"]}
 */
function runtimeResolver({ runtime }, hostConfig) {
  const loading = import("openclaw/plugin-sdk/command-auth-native").catch(() => undefined);
  return async ({ agentId, sessionKey = "", modelProviderId: provider = "", modelId = "" }) => {
    // A command-line runtime takes the place of the model's provider.
    if (provider.endsWith("-cli")) return provider;
    const sdk = await loading;
    if (!sdk) return BUILT_IN_RUNTIME;
    const cfg = /** @type {Api["config"]} */ (hostConfig());
    const sessionEntry = runtime.agent.session.getSessionEntry({ agentId, sessionKey });
    const turn = { cfg, provider, modelId, agentId, sessionKey, sessionEntry };
    return sdk.resolveEffectiveAgentRuntime(turn);
  };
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
  const hostConfig = hostConfigReader(api);
  const people = new People(hostConfig, settings, shared.senderNames);
  return {
    settings,
    outages,
    bridge,
    conversations: shared.conversations,
    people,
    privacy: new SessionPrivacy(hostConfig, people, shared.channelsSeen, (message) =>
      api.runtime.channel.routing.resolveAgentRoute(message),
    ),
    windows: new Windows(bridge, shared),
    optOuts: new OptOuts(() => api.runtime.state.resolveStateDir(), outages),
    runtimeOf: runtimeResolver(api, hostConfig),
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
      if (channelId) shared.channelsSeen.add(channelId);
      plugin.people.learnNumber(origin, event.metadata?.senderE164);
      // OpenClaw, not the person, writes the text that stands for a shared location.
      const content = event.location ? (event.location.caption ?? "") : event.content;
      onMessage(plugin, origin, { ...event, accountId, content });
    });
    api.registerHook(
      "message:transcribed",
      ({ sessionKey, context }) => {
        const voice = /** @type {import("./types.js").Transcribed} */ (context);
        const origin = { sessionKey, channel: voice.channelId, senderId: voice.senderId };
        onVoiceTranscript(plugin, origin, { ...voice, content: voice.transcript });
      },
      { name: "sentiment-voice", description: "Reads the transcripts of voice messages." },
    );
    api.on("before_prompt_build", ({ messages }, context) =>
      startTurn(plugin, context, messages),
    );
    api.on("before_tool_call", (event, { runId }) => prepareToolCall(plugin, event, runId));
    api.on("llm_output", (event) => {
      noteRuntime(plugin, event);
      onReply(plugin, event);
    });
    api.on("subagent_spawned", ({ childSessionKey }, { requesterSessionKey }) =>
      plugin.conversations.noteSubagent(childSessionKey, requesterSessionKey),
    );
    api.on("session_end", (event) => endSession(plugin, event));
    api.agent.events.registerAgentEventSubscription({
      id: "sentiment-actions",
      streams: ["lifecycle", "tool"],
      handle(event) {
        noteEndOfRun(plugin, event);
        onAgentEvent(plugin, event);
      },
    });

    api.registerCommand({
      name: "mood",
      description: "See how your messages are read; or reset, off, on, right, wrong, teach",
      acceptsArgs: true,
      // Whoever is read must be able to look and to opt out. The handler checks for the owner.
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
