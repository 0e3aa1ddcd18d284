// A stand-in for OpenClaw that calls the plugin's hooks in the gateway's order, with its shapes.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const TOOLS = join(import.meta.dirname, "../../../../.tools/openclaw/");
// Which session a sender reaches is decided by OpenClaw's real code.
const routing = await import(createRequire(TOOLS).resolve("openclaw/plugin-sdk/routing"));

export const MAIN = "agent:main:main";

export class Host {
  hooks = {};
  services = [];
  log = [];

  /** Load the plugin as a newly started gateway does: twice, each copy getting some hooks. */
  static async start(folder, { settings, config = {}, stateDir }) {
    delete globalThis[Symbol.for("sentiment-archaeology.v1")];
    const { configSchema } = JSON.parse(readFileSync(join(folder, "openclaw.plugin.json")));
    const defaults = Object.entries(configSchema.properties).map(([k, v]) => [k, v.default]);
    const { default: plugin } = await import(pathToFileURL(join(folder, "index.js")));
    const host = new Host();
    const inRun = ["before_prompt_build", "before_tool_call", "llm_output"];
    const runtime = {
      config: { current: () => config },
      channel: { routing },
      state: { resolveStateDir: () => stateDir },
      modelConfig: { resolveDefaultModelForAgent: ({ agentId }) => ({ model: `${agentId}'s` }) },
    };
    for (const full of [true, false]) {
      const on = (name, hook) => inRun.includes(name) !== full && (host.hooks[name] = hook);
      plugin.register({
        registrationMode: full ? "full" : "discovery",
        pluginConfig: { ...Object.fromEntries(defaults), ...settings },
        runtime,
        agent: { events: { registerAgentEventSubscription: ({ handle }) => on("event", handle) } },
        logger: { info: (text) => host.log.push(text), warn: (text) => host.log.push(text) },
        on,
        registerHook: on,
        registerCommand: ({ name, handler }) => on(`/${name}`, handler),
        registerHttpRoute: ({ path, handler }) => on(path, handler),
        registerService: (service) => full && host.services.push(service),
      });
    }
    for (const service of host.services) await service.start();
    return host;
  }

  async stop() {
    for (const service of this.services) await service.stop();
  }

  receive({ sessionKey, channel, senderId }, content, fields = {}) {
    const event = { sessionKey, senderId, content, messageId: randomUUID(), ...fields };
    this.hooks.message_received(event, { channelId: channel });
  }

  /** Start a run, and give its hint and the means to carry it on. */
  async run(context) {
    const { runId = randomUUID(), messages = [] } = context;
    const turn = { trigger: "user", ...context, runId };
    const added = await this.hooks.before_prompt_build({ messages }, turn);
    return {
      // Release 0.1.0 used the system prompt.
      hint: added?.prependContext ?? added?.appendSystemContext,
      call: (toolName, params = {}) => this.hooks.before_tool_call({ toolName, params }, { runId }),
      reply: (text, harnessId = "openclaw") =>
        this.hooks.llm_output({ runId, assistantTexts: [text], harnessId }),
      emit: (stream, data) => this.hooks.event({ runId, stream, data }),
    };
  }

  /** Speak, and leave the run open. */
  start(origin, content, fields) {
    this.receive(origin, content, fields);
    return this.run(origin);
  }

  /** Speak, and have OpenClaw's own runtime give no answer. */
  async say(origin, content, fields) {
    const run = await this.start(origin, content, fields);
    run.reply("NO_REPLY");
    return run;
  }

  async mood(origin, args) {
    this.receive(origin, `/mood ${args ?? ""}`);
    return (await this.hooks["/mood"]({ ...origin, args })).text;
  }
}
