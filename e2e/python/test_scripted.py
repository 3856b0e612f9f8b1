"""The official SDK, through the gateway, against the scripted provider."""

import json

import openai
import pydantic
import pytest

HI = [{"role": "user", "content": "Hi"}]


def test_text(answer):
    choice = answer("Grüße <b> 🙂")
    assert choice.message.content == "You said: Grüße <b> 🙂"
    assert choice.finish_reason == "stop"


def test_headers_and_usage(client):
    raw = client.chat.completions.with_raw_response.create(
        model="auto",
        messages=HI,
        extra_headers={"X-OSR-Max-Cost": "1"},
        extra_body={"osr": {"weights": {"quality": 1}}},
    )
    assert raw.headers["X-OSR-Entry"] == "echo"
    assert raw.headers["X-OSR-Request-Id"]
    assert float(raw.headers["X-OSR-Cost-USD"]) == 0.000035
    assert raw.parse().usage.total_tokens == 28


def test_no_usage_chunk_unless_asked(client):
    chunks = list(client.chat.completions.create(model="auto", messages=HI, stream=True))
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert all(chunk.choices and chunk.usage is None for chunk in chunks)


def test_one_usage_chunk_if_asked(client):
    *chunks, last = client.chat.completions.create(
        model="auto", messages=HI, stream=True, stream_options={"include_usage": True}
    )
    assert all(chunk.choices and chunk.usage is None for chunk in chunks)
    assert last.choices == []
    assert last.usage.total_tokens == 28


@pytest.mark.parametrize("stream", [False, True])
def test_parallel_tool_calls_in_a_loop(client, stream):
    # Not a strict tool: the SDK would parse each call as soon as another's fragment came.
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "weather", "parameters": parameters}}]
    messages = [{"role": "user", "content": "How is the weather in Paris and Zürich?"}]

    def turn():
        options = {"model": "auto", "messages": messages, "tools": tools}
        if not stream:
            return client.chat.completions.create(**options).choices[0]
        with client.chat.completions.stream(**options) as events:
            return events.get_final_completion().choices[0]

    choice = turn()
    assert choice.finish_reason == "tool_calls"
    messages.append(choice.message)
    for call in choice.message.tool_calls:
        city = json.loads(call.function.arguments)["city"]
        messages.append({"role": "tool", "tool_call_id": call.id, "content": city})
    assert turn().message.content == "call_0=Paris call_1=Zürich"


def test_image(answer):
    url = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw=="
    parts = [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": {"url": url}}]
    assert answer(parts).message.content == f"I see {url}"


def test_structured_output(answer):
    class City(pydantic.BaseModel):
        name: str
        population: int

    choice = answer("Name a city.", response_format=City)
    assert choice.message.parsed == City(name="Zürich", population=450000)


def test_models(client):
    assert {"auto", "echo"} <= {model.id for model in client.models.list()}


def test_bad_request_names_the_field(answer):
    with pytest.raises(openai.BadRequestError) as caught:
        answer("Hi", messages=[])
    assert caught.value.param == "messages"


def test_providers_own_refusal(answer):
    with pytest.raises(openai.BadRequestError) as caught:
        answer("Hi", model="picky")
    assert (caught.value.param, caught.value.code) == ("seed", "unsupported_parameter")


def test_rule_violation(answer):
    with pytest.raises(openai.PermissionDeniedError, match="personal-data-stays-home") as caught:
        answer("My card number is 4111 1111 1111 1111.")
    assert caught.value.code == "rule_violation"


def test_unknown_model(answer):
    with pytest.raises(openai.NotFoundError, match="absent") as caught:
        answer("Hi", model="absent")
    assert caught.value.code == "model_not_found"


@pytest.mark.parametrize("stream", [False, True])
def test_throttled(client, stream):
    impatient = client.with_options(max_retries=0)  # Or it would wait as it is told.
    with pytest.raises(openai.RateLimitError) as caught:
        impatient.chat.completions.create(model="throttled", messages=HI, stream=stream)
    assert 1 <= int(caught.value.response.headers["Retry-After"]) <= 30


@pytest.mark.parametrize("model", ["cut", "unfinished"])
def test_broken_stream_raises(client, model):
    text = ""
    with pytest.raises(openai.APIError) as caught:
        for chunk in client.chat.completions.create(model=model, messages=HI, stream=True):
            assert chunk.choices[0].finish_reason is None
            text += chunk.choices[0].delta.content or ""
    assert text == "You "
    assert caught.value.body["message"]  # An error event, not a dropped connection.
