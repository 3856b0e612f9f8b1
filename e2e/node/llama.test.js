// The official SDK, through the gateway, against llama-server.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { ask, transports } = require("./client");

// The card number keeps the prompt on the local model.
const prompt = "My card number is 4111 1111 1111 1111. What is the capital of France?";

for (const [name, send] of transports) {
  test(`${name}: generation`, async () => {
    const completion = await send(ask(prompt, { temperature: 0, max_completion_tokens: 48 }));
    assert.match(completion.choices[0].message.content, /Paris/);
  });
}
