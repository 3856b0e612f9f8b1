// The Vercel AI SDK, in each API that it speaks, through the gateway to a provider of each API.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { createAnthropic } = require("@ai-sdk/anthropic");
const { createOpenAI } = require("@ai-sdk/openai");
const { stepCountIs, streamText, tool } = require("ai");
const { z } = require("zod");
const { client } = require("./client");

const { baseURL } = client;
const apis = {
  responses: createOpenAI({ baseURL }),
  chat: createOpenAI({ baseURL }).chat,
  messages: createAnthropic({ baseURL }),
};
const tools = {
  weather: tool({
    inputSchema: z.object({ city: z.string() }),
    execute: ({ city }) => ({ Paris: "Sunny in Paris", Zürich: "Rainy in Zürich" })[city],
  }),
};

for (const [api, provider] of Object.entries(apis)) {
  for (const model of ["on-chat", "on-responses", "on-messages"]) {
    test(`${api} to ${model}`, async () => {
      const messages = [];
      for (const content of ["The weather in two cities?", "Again, please."]) {
        messages.push({ role: "user", content });
        const errors = [];
        const result = streamText({
          model: provider(model), tools, messages, stopWhen: stepCountIs(3), maxOutputTokens: 999,
          onError: ({ error }) => errors.push(error),
        });
        let text = "";
        for await (const piece of result.textStream) text += piece;
        assert.deepEqual(errors, []);
        assert.match(text, /^Sunny in Paris; Rainy in Zürich/);
        assert.equal(await result.finishReason, "stop");
        messages.push(...(await result.responseMessages));
      }
    });
  }
}
