"""Measure an osr binary on one routing data set, with `osr eval`.

The set is a folder with data.jsonl, of outcome rows, and models.json, of prices.
Its first 70% is for training and the rest for testing.
"""

import argparse
import json
import re
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.request import urlopen

# The page's own style sheet colours the curve, but its rules for layout do not suit a file.
SVG_STYLE = "svg { min-width: 0; background: var(--paper); font-family: system-ui, sans-serif; }"


def prepare(data: Path, folder: Path, provider_port: int, quality: float | None) -> None:
    """Write the two parts, and a catalogue with the given quality, or else the training part's means."""
    lines = (data / "data.jsonl").read_bytes().splitlines(keepends=True)
    cut = len(lines) * 7 // 10
    (folder / "train.jsonl").write_bytes(b"".join(lines[:cut]))
    (folder / "test.jsonl").write_bytes(b"".join(lines[cut:]))
    outcomes = [json.loads(line)["outcomes"] for line in lines[:cut]]
    catalogue = [
        {
            "id": model,
            "kind": "model",
            "provider": "replay",
            "context_window": 128000,
            "price": {"input": price["input_usd_per_mtok"], "output": price["output_usd_per_mtok"]},
            "quality": quality or round(fmean(row[model]["score"] for row in outcomes), 2),
        }
        for model, price in json.loads((data / "models.json").read_bytes()).items()
    ]
    config = {
        "guard": {"injection": "off", "pii": "off"},
        "providers": [{"id": "replay", "base_url": f"http://127.0.0.1:{provider_port}/v1"}],
        "catalogue": catalogue,
    }
    (folder / "osr.yaml").write_text(json.dumps(config))


class Replay(HTTPServer):
    """A provider that bills each model for the tokens that it used on the current row."""

    outcomes: dict[str, Any]

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ReplayHandler)


class ReplayHandler(BaseHTTPRequestHandler):
    server: Replay

    def do_POST(self) -> None:
        model = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]
        used = self.server.outcomes[model]
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "An answer."}}
        usage = {"prompt_tokens": used["input_tokens"], "completion_tokens": round(used["output_tokens"])}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": model, "choices": [choice], "usage": usage}).encode())

    def log_message(self, *_: object) -> None:
        """Keep a line for each request out of the report."""


def learn_online(osr: str, folder: Path, provider: Replay) -> None:
    """Send the training part through a gateway, and grade only the model that it chose."""
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    command = [osr, "serve", "--listen=127.0.0.1:0", "--format=json", "--log-level=error"]
    with subprocess.Popen([*command, "--config", folder / "osr.yaml"], stdout=subprocess.PIPE) as gateway:
        try:
            assert gateway.stdout
            url = json.loads(gateway.stdout.readline())["base_url"]
            rows = map(json.loads, (folder / "train.jsonl").read_bytes().splitlines())
            for row, cost in zip(rows, cycle([0.03, 0.1, 0.3, 1])):
                provider.outcomes = row["outcomes"]
                options = {"weights": {"quality": 1, "cost": cost, "speed": 0, "safety": 0}}
                chat = {"model": "auto", "messages": [{"role": "user", "content": row["prompt"]}], "osr": options}
                with urlopen(f"{url}/chat/completions", json.dumps(chat).encode()) as answer:
                    entry, request = answer.headers["X-OSR-Entry"], answer.headers["X-OSR-Request-Id"]
                grade = {"request_id": request, "score": row["outcomes"][entry]["score"]}
                urlopen(f"{url}/feedback", json.dumps(grade).encode()).close()
        finally:
            gateway.terminate()


def curve(page: str) -> str:
    """Cut the curve out of the HTML report, as a file that stands alone."""
    style, svg = (re.findall(rf"<{tag}\b(.*?)</{tag}>", page, re.DOTALL)[0] for tag in ("style", "svg"))
    return f'<svg xmlns="http://www.w3.org/2000/svg"{svg}<style{style}{SVG_STYLE}\n</style>\n</svg>\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--osr", default="osr", help="the binary")
    learning = parser.add_mutually_exclusive_group()
    learning.add_argument("--cold", action="store_true", help="skip training")
    learning.add_argument("--online", action="store_true", help="learn from feedback, starting at a quality of 0.7")
    parser.add_argument("--svg", type=Path, help="write the cost-quality curve here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Replay() as provider:
        folder = Path(name)
        prepare(args.data, folder, provider.server_port, 0.7 if args.online else None)
        page = folder / "report.html"
        command = [args.osr, "eval", folder / "test.jsonl", "--config", folder / "osr.yaml", f"--report=html={page}"]
        if args.online:
            learn_online(args.osr, folder, provider)
            command.append("--learned")
        elif not args.cold:
            command += ["--train", folder / "train.jsonl"]
        subprocess.run(command, check=True)
        if args.svg:
            args.svg.write_text(curve(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
