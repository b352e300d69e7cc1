"""Fine-tunes distilgpt2 on the CPU with and without jitalloc, and generates from kept weights."""

from __future__ import annotations

import json
import resource
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from harness import ROOT, measure, print_figure, print_heading

MODEL = "distilbert/distilgpt2"
STEPS = 14


def load() -> tuple[Any, Any]:
    import transformers

    return (
        transformers.AutoModelForCausalLM.from_pretrained(MODEL),
        transformers.AutoTokenizer.from_pretrained(MODEL),
    )


def fine_tune() -> dict[str, Any]:
    import torch

    torch.manual_seed(0)
    model, tokenizer = load()
    text = "".join(page.read_text() for page in sorted(Path(ROOT, "docs").glob("*.md")))
    tokens = torch.tensor(tokenizer(text, verbose=False).input_ids)
    lengths = torch.randint(32, 128, (STEPS,)).tolist()
    batches: Any = [tokens[500 * step :][: 4 * n].view(4, n) for step, n in enumerate(lengths)]
    loader = torch.utils.data.DataLoader(
        batches, None, num_workers=2, multiprocessing_context="fork"
    )
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=5e-5)
    losses, seconds = [], []
    for batch in loader:
        start = time.perf_counter()
        loss = model(batch, labels=batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item().hex())
        seconds.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"losses": losses, "ms": 1000 * statistics.mean(seconds[2:]), "MiB": peak}


def generate(keeps_weights: bool) -> dict[str, Any]:
    model, tokenizer = load()
    spills = 0
    if keeps_weights:
        import jitalloc

        sizes = [parameter.nbytes for parameter in model.parameters()]
        jitalloc.keep_weights(model)
        jitalloc.set_limit(sum(sizes) // 2 + max(sizes))
    start = time.perf_counter()
    prompt = tokenizer("A half-empty GPU", return_tensors="pt")
    text = tokenizer.decode(model.generate(**prompt, max_new_tokens=30, do_sample=False)[0])
    if keeps_weights:
        spills = jitalloc.dump()["objects"]["spills"]
    return {"text": text, "spills": spills, "ms": (time.perf_counter() - start) * 1000 / 30}


def main() -> int:
    def both(task: str) -> list[Any]:
        return [
            measure(__file__, task, str(on), driver="host", with_pool=on) for on in (True, False)
        ]

    print_heading(f"{MODEL} on the CPU")
    ours, theirs = both("fine-tune")
    print_figure("ms for a training step", ours["ms"], theirs["ms"], 1)
    print_figure("peak resident MiB", ours["MiB"], theirs["MiB"], 1)
    kept, plain = both("generate")
    print_figure(f"ms for a token, with {kept['spills']} spills in all", kept["ms"], plain["ms"])
    checks = {"losses": ours["losses"] == theirs["losses"], "text": kept["text"] == plain["text"]}
    for name, holds in checks.items():
        print(f"the same {name}: {'yes' if holds else 'MISSED'}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(main())
    print(
        json.dumps(fine_tune() if sys.argv[1] == "fine-tune" else generate(sys.argv[2] == "True"))
    )
