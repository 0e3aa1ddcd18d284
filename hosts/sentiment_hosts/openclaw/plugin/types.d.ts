import type { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";

export type Api = OpenClawPluginApi;
export type HostConfig = ReturnType<Api["runtime"]["config"]["current"]>;
export type ResolveRoute = (
  message: Omit<Parameters<Routing["resolveAgentRoute"]>[0], "cfg"> & { cfg: any },
) => { sessionKey: string };
type Routing = Api["runtime"]["channel"]["routing"];

/** The plugin's settings. OpenClaw checks them and fills in the defaults of the manifest. */
export type Settings = {
  url: string;
  token?: string;
  trustUrl?: boolean;
  relayKey?: string;
  deadlineMs: number;
  observeOnly: boolean;
  memoryFields: "owner" | "everyone" | "nobody";
  mainSession: string;
  webchatIsOwner?: boolean;
  mcpServer: string;
  kafka?: KafkaSettings;
};

export type KafkaSettings = {
  brokers: string[];
  topic: string;
  /** The file in which the running local broker records its process id and port. */
  listeningFile?: string;
  sasl?: {
    mechanism: "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512";
    username: string;
    password: string;
  };
  tls?: { caFile?: string; certFile?: string; keyFile?: string };
};

/** Where a message or a turn comes from, as OpenClaw tells it. */
export type Origin = { sessionKey?: string; channel?: string; senderId?: string };

export type TurnContext = Origin & {
  runId?: string;
  trigger?: string;
  inputProvenance?: { kind: string };
  agentId?: string;
  modelProviderId?: string;
  modelId?: string;
};

export type AgentEvent = { runId: string; stream: string; data: Record<string, unknown> };

/** A message as OpenClaw hands it over. */
export type Inbound = {
  content: string;
  accountId?: string;
  messageId?: string;
  timestamp?: number;
};

export type Transcribed = Omit<Inbound, "content"> & {
  transcript: string;
  channelId: string;
  senderId?: string;
};

/** One person in one OpenClaw session. */
export type Person = {
  /** `owner`, or the channel and the sender's id there. The same in every session. */
  who: string;
  sessionKey: string;
  channel: string;
  /** The service's `session_id` for this person in this session. */
  windowId: string;
};

export type Message = {
  session_id: string;
  role: "user" | "assistant";
  content: string;
  id: string;
  timestamp?: number;
  timezone?: string;
  labels?: Record<string, string>;
};

export type Action = {
  type: "action";
  session_id: string;
  action: "interrupt" | "refusal" | "tool_failure";
  id: string;
};

/** The part of the service's answer that the plugin uses. */
export type Reading = { hint: string };

export type TaughtPhrase = { phrase: string; mood: string };

/** The SHODH emotion fields and their tag. Both are empty when the service cannot tell. */
export type MemoryFields = { metadata: Record<string, unknown>; tags: string[] };

/** The state that all loaded copies of the plugin share. It holds no settings. */
export type Shared = {
  version: number;
  conversations: import("./conversations.js").Conversations;
  senderNames: import("./bounded-map.js").BoundedMap<string[]>;
  channelsSeen: Set<string>;
  queues: Map<string, Promise<unknown>>;
  outage: { logged: boolean };
  topic?: import("./kafka.js").MessagesTopic;
};

/** What the hooks and the command work with. */
export type Plugin = {
  settings: Settings;
  bridge: import("./bridge.js").Bridge;
  people: import("./people.js").People;
  conversations: import("./conversations.js").Conversations;
  windows: import("./windows.js").Windows;
  privacy: import("./session-privacy.js").SessionPrivacy;
  optOuts: import("./opt-outs.js").OptOuts;
  outages: import("./outages.js").Outages;
  runtimeOf(turn: TurnContext): Promise<string>;
  defaultModel(agentId?: string): string;
};
