const assert = require("node:assert/strict");
const { OpenAI } = require("openai");

// The SDK as it comes: the Go test names the gateway in OPENAI_BASE_URL.
const client = new OpenAI();
// Without the variable, the SDK would call OpenAI itself.
assert.equal(new URL(client.baseURL).hostname, "127.0.0.1", "run these through go test -tags e2e");

// The SDK's two parsing helpers, each of which gives a whole completion.
const transports = Object.entries({
  plain: (request) => client.chat.completions.parse(request),
  streamed: (request) => client.chat.completions.stream(request).finalChatCompletion(),
});

const ask = (content, options) => ({ model: "auto", messages: [{ role: "user", content }], ...options });

module.exports = { ask, client, transports };
