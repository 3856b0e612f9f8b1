"""Measure how well an osr binary chooses tools or skills, on one data set.

The set is a folder with tools.json, a list of names and descriptions, and
queries.jsonl, whose rows have a prompt and the names that they expect.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def entry(tool: dict[str, Any]) -> dict[str, Any]:
    schema = {"input_schema": tool["inputSchema"]} if "inputSchema" in tool else {}
    return {"id": tool["name"], "kind": "tool", "description": tool["description"], **schema}


def report(measure: str, results: list[bool]) -> None:
    if results:
        print(f"{measure}: {100 * sum(results) / len(results):.1f}% of {len(results)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--osr", default="osr", help="the binary")
    parser.add_argument("--split", action="store_true", help="score only the last 30%% of the rows")
    parser.add_argument("--train", action="store_true", help="learn the first 70%%, and score the rest")
    args = parser.parse_args()
    rows = [json.loads(line) for line in (args.data / "queries.jsonl").read_bytes().splitlines()]
    cut = len(rows) * 7 // 10 if args.split or args.train else 0
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "osr.yaml")
        catalogue = [entry(tool) for tool in json.loads((args.data / "tools.json").read_bytes())]
        settings = {"guard": {"injection": "off", "pii": "off"}, "catalogue": catalogue}
        config.write_text(json.dumps(settings, ensure_ascii=False), "utf-8")

        def osr(command: list[str], given: list[dict[str, Any]]) -> list[bytes]:
            lines = "".join(json.dumps(row) + "\n" for row in given).encode()
            return subprocess.check_output([args.osr, *command, "--config", config], input=lines).splitlines()

        osr(["index"], [])
        if args.train:
            osr(["train", "-"], [{"prompt": r["prompt"], "kind": "tool", "expect": r["expect"]} for r in rows[:cut]])
        lines = osr(["route", "--kind=tool", "--top=5", "--batch=-"], [{"prompt": r["prompt"]} for r in rows[cut:]])

    pairs = [(row["expect"], json.loads(line)) for row, line in zip(rows[cut:], lines, strict=True)]
    report("top 1", [got["entry"] in wanted for wanted, got in pairs if wanted])
    report("top 5", [any(r["entry"] in wanted for r in got["ranked"]) for wanted, got in pairs if wanted])
    report("abstains", [got["entry"] is None for wanted, got in pairs if not wanted])


if __name__ == "__main__":
    main()
