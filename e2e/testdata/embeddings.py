"""Write embeddings.jsonl: texts with the vectors that sentence-transformers gives them.

Usage: pip install sentence-transformers==6.3.0 && python embeddings.py

The result is committed, so that the tests need no PyTorch.
"""

import json
from pathlib import Path

from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

TEXTS = [
    "",
    "The startup closes its Series B.",
    "Crème brûlée in İstanbul, STRAẞE, ΟΔΟΣ, Привет, ﬁve and e\u0301",
    "東京の天気は？ 한국어 문장 مرحبا नमस्ते",
    "func main() { x := a[i]*2 + $y^3 // don't\n\treturn `~|` }",
    "zero\u200bwidth soft\u00adhyphen nul\x00l no\u00a0break form\x0cfeed \ufffd 🙂 £5—“quoted”…",
    "before[SEP]after [MASK] [sep] ##ing",
    "antidisestablishmentarianism " + "a" * 100 + " " + "b" * 101,
    " ".join(f"Invoice {n} was paid late." for n in range(60)),
]


def main() -> None:
    vectors = SentenceTransformer(MODEL, revision=REVISION, device="cpu").encode(TEXTS)
    rows = ({"text": text, "vector": [round(float(x), 6) for x in vector]} for text, vector in zip(TEXTS, vectors))
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    Path(__file__).with_suffix(".jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
