"""SDKs and agent frameworks, as they come, through the gateway to a provider of each API."""

import asyncio
import json
import os

import agents
import anthropic
import openai
import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import BaseModel

# Without the variables, the SDKs would call the vendors themselves.
for variable in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
    assert os.environ[variable].startswith("http://127.0.0.1:"), "run these through go test -tags e2e"

QUESTION = "The weather in two cities?"
ANSWER = "Sunny in Paris; Rainy in Zürich"
GREETING = "Grüße <b> from the model 🙂"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


class Place(BaseModel):
    name: str
    population: int


def weather(city: str) -> str:
    """Tell the weather in a city."""
    return {"Paris": "Sunny in Paris", "Zürich": "Rainy in Zürich"}[city]


@pytest.fixture(params=["on-chat", "on-responses", "on-messages"])
def model(request):
    return request.param


def test_openai_chat(client, model):
    tools = [{"type": "function", "function": {"name": "weather", "parameters": CITY}}]
    messages = [{"role": "user", "content": QUESTION}]
    for _ in range(2):
        with client.chat.completions.stream(model=model, messages=messages, tools=tools) as stream:
            message = stream.get_final_completion().choices[0].message
        messages.append(message)
        for call in message.tool_calls or []:
            result = weather(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    assert message.content == ANSWER


def test_openai_responses_by_previous_id(client, model):
    tools = [{"type": "function", "name": "weather", "parameters": CITY}]
    turn = {"input": QUESTION}
    for _ in range(2):
        with client.responses.stream(model=model, tools=tools, **turn) as stream:
            text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
            response = stream.get_final_response()
        results = [
            {"type": "function_call_output", "call_id": item.call_id, "output": weather(**json.loads(item.arguments))}
            for item in response.output
            if item.type == "function_call"
        ]
        turn = {"input": results, "previous_response_id": response.id}
    assert text == response.output_text == ANSWER
    assert (response.usage.input_tokens, response.usage.input_tokens_details.cached_tokens) == (100, 20)


@pytest.mark.parametrize("model", ["on-chat", "on-messages"])
def test_translated_responses_meet_the_sdks_own_types(model):
    with openai.OpenAI(_strict_response_validation=True) as strict:
        tools = [{"type": "function", "name": "weather", "parameters": CITY, "strict": False}]
        for options in ({}, {"tools": tools}):
            assert strict.responses.create(model=model, input=QUESTION, **options).status == "completed"
            events = list(strict.responses.create(model=model, input=QUESTION, stream=True, **options))
            assert [event.sequence_number for event in events] == list(range(len(events)))


def test_openai_responses_structured_output_and_errors(client, model):
    assert client.responses.parse(model=model, input="A city?", text_format=Place).output_parsed.name == "Zürich"
    with pytest.raises(openai.BadRequestError, match="I will not"):
        client.responses.create(model=model, input="(refuse)")
    with pytest.raises(openai.APIError, match="incomplete"):
        list(client.responses.create(model=model, input="(break)", stream=True))


def test_anthropic(model):
    client = anthropic.Anthropic(_strict_response_validation=True)
    tools = [{"name": "weather", "input_schema": CITY}]
    messages = [{"role": "user", "content": QUESTION}]
    for _ in range(2):
        with client.messages.stream(model=model, max_tokens=999, messages=messages, tools=tools) as stream:
            text = "".join(stream.text_stream)
            message = stream.get_final_message()
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": weather(**block.input)}
            for block in message.content
            if block.type == "tool_use"
        ]
        messages += [{"role": "assistant", "content": message.content}, {"role": "user", "content": results}]
    assert (text, message.stop_reason) == (ANSWER, "end_turn")
    assert (message.usage.input_tokens, message.usage.cache_read_input_tokens, message.usage.output_tokens) == (80, 20, 10)


def test_anthropic_structured_output_and_errors(model):
    client = anthropic.Anthropic()

    def ask(text):
        return {"model": model, "max_tokens": 999, "messages": [{"role": "user", "content": text}]}

    assert client.messages.create(**ask("Hi")).content[0].text == GREETING
    assert client.messages.parse(**ask("A city?"), output_format=Place).parsed_output.name == "Zürich"
    with pytest.raises(anthropic.BadRequestError, match="I will not"):
        client.messages.create(**ask("(refuse)"))
    with pytest.raises(anthropic.APIStatusError, match="incomplete"):
        list(client.messages.create(**ask("(break)"), stream=True))


def test_anthropic_other_routes():
    client = anthropic.Anthropic()
    messages = [{"role": "user", "content": QUESTION}]
    assert 5 < client.messages.count_tokens(model="auto", messages=messages).input_tokens < 20
    assert "on-chat" in [model.id for model in client.models.list()]
    with pytest.raises(anthropic.NotFoundError, match="not in the catalogue"):
        client.messages.create(model="none", max_tokens=9, messages=messages)


@pytest.fixture(scope="module")
def loop():
    """One event loop for all, since the agents' SDK keeps its connections between runs."""
    with asyncio.Runner() as runner:
        yield runner


def test_openai_agents(model, loop):
    agent = agents.Agent(name="forecaster", instructions="Be brief.", model=model, tools=[agents.function_tool(weather)])

    async def converse():
        history = []
        for question in (QUESTION, "Again, please."):
            run = agents.Runner.run_streamed(agent, [*history, {"role": "user", "content": question}])
            events = [event async for event in run.stream_events()]
            history = run.to_input_list()
        deltas = [event.data for event in events if event.type == "raw_response_event"]
        return run.final_output, "".join(d.delta for d in deltas if d.type == "response.output_text.delta")

    output, streamed = loop.run(converse())
    assert output == streamed
    assert output.startswith(ANSWER)


@pytest.mark.parametrize("use_responses_api", [False, True])
def test_langchain(model, use_responses_api):
    forecast = tool(weather)
    llm = ChatOpenAI(model=model, use_responses_api=use_responses_api).bind_tools([forecast])
    messages = [HumanMessage(QUESTION)]
    for _ in range(2):
        first, *rest = llm.stream(messages)
        message = sum(rest, first)
        messages += [message, *(forecast.invoke(call) for call in message.tool_calls)]
    assert message.text == ANSWER


def test_embeddings(client):
    model = "text-embedding-3-small"
    assert client.embeddings.create(model=model, input="Hi").data[0].embedding == [0.5, -0.25]
    # By default LangChain would fetch a vocabulary from the internet, to send tokens.
    assert OpenAIEmbeddings(model=model, check_embedding_ctx_length=False).embed_query("Hi") == [0.5, -0.25]
