// Stands in for a chat channel: hands a message to the gateway's real dispatcher, as channels do,
// and answers with the replies once the turn is over.

import { json } from "node:stream/consumers";

export default {
  id: "test-channel",
  register(api) {
    api.registerHttpRoute({
      path: "/test-channel",
      auth: "plugin",
      async handler(request, response) {
        const { reply } = api.runtime.channel;
        const replies = [];
        await reply.dispatchReplyWithBufferedBlockDispatcher({
          ctx: reply.finalizeInboundContext(await json(request)),
          cfg: api.runtime.config.current(),
          dispatcherOptions: { deliver: async ({ text }) => void replies.push(text) },
        });
        response.end(JSON.stringify(replies));
        return true;
      },
    });
  },
};
