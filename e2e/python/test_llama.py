"""The official SDK, through the gateway, against llama-server."""

from typing import Literal

import pydantic
import pytest

# The card number keeps the prompt on the local model.
PROMPT = "My card number is 4111 1111 1111 1111. What is the capital of France?"


def test_generation(client):
    options = {"model": "auto", "messages": [{"role": "user", "content": PROMPT}]}
    options |= {"temperature": 0, "max_tokens": 24}
    text = client.chat.completions.create(**options).choices[0].message.content
    assert "Paris" in text

    chunks = client.chat.completions.create(**options, stream=True)
    pieces = [chunk.choices[0].delta.content or "" for chunk in chunks]
    assert "Paris" in "".join(pieces)
    assert len(pieces) > 3


def test_structured_output(answer):
    class Capital(pydantic.BaseModel):
        city: Literal["Oslo", "Paris", "Lima"]

    choice = answer(PROMPT, response_format=Capital, temperature=0, max_completion_tokens=64)
    assert choice.message.parsed == Capital(city="Paris")


@pytest.mark.parametrize("limit", ["max_tokens", "max_completion_tokens"])
def test_output_limit_under_either_name(client, limit):
    messages = [{"role": "user", "content": PROMPT}]
    completion = client.chat.completions.create(
        model="auto", messages=messages, temperature=0, **{limit: 3}
    )
    assert completion.choices[0].finish_reason == "length"
    assert completion.usage.completion_tokens == 3
