// The official SDK, through the gateway, against the scripted provider.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { OpenAI } = require("openai");
const { zodResponseFormat } = require("openai/helpers/zod");
const { z } = require("zod");
const { ask, client, transports } = require("./client");

async function collect(iterable, into = []) {
  for await (const item of iterable) into.push(item);
  return into;
}

async function failure(promise, type) {
  const error = await promise.then(() => assert.fail(`no ${type.name}`), (error) => error);
  assert.ok(error instanceof type, error);
  return error;
}

for (const [name, send] of transports) {
  const stream = name === "streamed";

  test(`${name}: text`, async () => {
    const [choice] = (await send(ask("Grüße <b> 🙂"))).choices;
    assert.equal(choice.message.content, "You said: Grüße <b> 🙂");
    assert.equal(choice.finish_reason, "stop");
  });

  test(`${name}: parallel tool calls in a loop`, async () => {
    const weather = {
      name: "weather",
      parameters: { type: "object", properties: { city: { type: "string" } } },
      parse: JSON.parse,
      function: ({ city }) => city,
    };
    const tools = [{ type: "function", function: weather }];
    const runner = client.chat.completions.runTools(ask("How is the weather?", { tools, stream }));
    assert.equal(await runner.finalContent(), "call_0=Paris call_1=Zürich");
  });

  test(`${name}: image`, async () => {
    const url = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==";
    const completion = await send(ask([{ type: "text", text: "What?" }, { type: "image_url", image_url: { url } }]));
    assert.equal(completion.choices[0].message.content, `I see ${url}`);
  });

  test(`${name}: structured output`, async () => {
    const city = z.object({ name: z.string(), population: z.number() });
    const completion = await send(ask("Name a city.", { response_format: zodResponseFormat(city, "city") }));
    assert.deepEqual(completion.choices[0].message.parsed, { name: "Zürich", population: 450000 });
  });

  test(`${name}: a bad request names the field`, async () => {
    const error = await failure(send({ model: "auto", messages: [] }), OpenAI.BadRequestError);
    assert.equal(error.param, "messages");
  });

  test(`${name}: the provider's own refusal`, async () => {
    const error = await failure(send(ask("Hi", { model: "picky" })), OpenAI.BadRequestError);
    assert.deepEqual([error.param, error.code], ["seed", "unsupported_parameter"]);
  });

  test(`${name}: rule violation`, async () => {
    const error = await failure(send(ask("My card number is 4111 1111 1111 1111.")), OpenAI.PermissionDeniedError);
    assert.equal(error.code, "rule_violation");
    assert.match(error.message, /personal-data-stays-home/);
  });

  test(`${name}: unknown model`, async () => {
    const error = await failure(send(ask("Hi", { model: "absent" })), OpenAI.NotFoundError);
    assert.equal(error.code, "model_not_found");
  });

  test(`${name}: throttled`, async () => {
    // With retries, the SDK would wait as it is told.
    const call = client.chat.completions.create(ask("Hi", { model: "throttled", stream }), { maxRetries: 0 });
    const seconds = Number((await failure(call, OpenAI.RateLimitError)).headers.get("Retry-After"));
    assert.ok(seconds >= 1 && seconds <= 30, `Retry-After is ${seconds}`);
  });
}

test("no usage chunk unless asked", async () => {
  const chunks = await collect(await client.chat.completions.create(ask("Hi", { stream: true })));
  assert.equal(chunks.at(-1).choices[0].finish_reason, "stop");
  assert.ok(chunks.every((chunk) => chunk.choices.length === 1 && !chunk.usage));
});

test("one usage chunk if asked", async () => {
  const request = ask("Hi", { stream: true, stream_options: { include_usage: true } });
  const chunks = await collect(await client.chat.completions.create(request));
  const last = chunks.pop();
  assert.ok(chunks.every((chunk) => chunk.choices.length === 1 && !chunk.usage));
  assert.deepEqual([last.choices, last.usage.total_tokens], [[], 28]);
});

for (const model of ["cut", "unfinished"]) {
  test(`a stream that is ${model} throws`, async () => {
    const chunks = [];
    await failure(collect(await client.chat.completions.create(ask("Hi", { model, stream: true })), chunks), OpenAI.APIError);
    assert.equal(chunks.map((chunk) => chunk.choices[0].delta.content).join(""), "You ");
    assert.ok(chunks.every((chunk) => !chunk.choices[0].finish_reason));
  });
}

test("models", async () => {
  const ids = (await collect(client.models.list())).map((model) => model.id);
  assert.ok(ids.includes("auto") && ids.includes("echo"), `${ids}`);
});
