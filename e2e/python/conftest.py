import openai
import pytest


@pytest.fixture
def client():
    """The SDK as it comes: the Go test names the gateway in OPENAI_BASE_URL."""
    with openai.OpenAI() as client:
        # Without the variable, the SDK would call OpenAI itself.
        assert client.base_url.host == "127.0.0.1", "run these through go test -tags e2e"
        yield client


@pytest.fixture(params=["plain", "streamed"])
def answer(request, client):
    """Get an answer's first choice through one of the SDK's two parsing helpers."""

    def answer(content, model="auto", **options):
        messages = [{"role": "user", "content": content}]
        options = {"model": model, "messages": messages, **options}
        if request.param == "plain":
            return client.chat.completions.parse(**options).choices[0]
        with client.chat.completions.stream(**options) as stream:
            return stream.get_final_completion().choices[0]

    return answer
