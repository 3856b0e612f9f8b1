"""Measure an osr binary on one routing data set, with `osr eval`.

The set is a folder with data.jsonl, of outcome rows, and models.json, of prices.
Its first 70% is for training and the rest for testing.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean

# The page's own style sheet colours the curve, but its rules for layout do not suit a file.
SVG_STYLE = "svg { min-width: 0; background: var(--paper); font-family: system-ui, sans-serif; }"


def prepare(data: Path, folder: Path) -> None:
    """Write the two parts, and a catalogue whose qualities are the training part's means."""
    lines = (data / "data.jsonl").read_bytes().splitlines(keepends=True)
    cut = len(lines) * 7 // 10
    (folder / "train.jsonl").write_bytes(b"".join(lines[:cut]))
    (folder / "test.jsonl").write_bytes(b"".join(lines[cut:]))
    outcomes = [json.loads(line)["outcomes"] for line in lines[:cut]]
    catalogue = [
        {
            "id": model,
            "kind": "model",
            "provider": "unused",
            "context_window": 128000,
            "price": {"input": price["input_usd_per_mtok"], "output": price["output_usd_per_mtok"]},
            "quality": round(fmean(row[model]["score"] for row in outcomes), 2),
        }
        for model, price in json.loads((data / "models.json").read_bytes()).items()
    ]
    config = {
        "guard": {"injection": "off", "pii": "off"},
        "providers": [{"id": "unused", "base_url": "http://127.0.0.1:8000/v1"}],
        "catalogue": catalogue,
    }
    (folder / "osr.yaml").write_text(json.dumps(config))


def curve(page: str) -> str:
    """Cut the curve out of the HTML report, as a file that stands alone."""
    style, svg = (re.findall(rf"<{tag}\b(.*?)</{tag}>", page, re.DOTALL)[0] for tag in ("style", "svg"))
    return f'<svg xmlns="http://www.w3.org/2000/svg"{svg}<style{style}{SVG_STYLE}\n</style>\n</svg>\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--osr", default="osr", help="the binary")
    parser.add_argument("--cold", action="store_true", help="skip training")
    parser.add_argument("--svg", type=Path, help="write the cost-quality curve here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(args.data, folder)
        page = folder / "report.html"
        command = [args.osr, "eval", folder / "test.jsonl", "--config", folder / "osr.yaml", f"--report=html={page}"]
        subprocess.run(command + ([] if args.cold else ["--train", folder / "train.jsonl"]), check=True)
        if args.svg:
            args.svg.write_text(curve(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
