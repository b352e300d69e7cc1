"""Trains on batches of varying length, on a real GPU, beside both of PyTorch's own modes."""

from __future__ import annotations

import json
import sys
import time

from harness import measure, print_figure, print_heading

LONGEST = 1024
DEVICE_SHARE = 0.25  # keeps the search short on a large GPU


def train() -> dict[str, float]:
    import torch

    torch.manual_seed(0)
    torch.cuda.set_per_process_memory_fraction(DEVICE_SHARE)
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6).to("cuda", torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters())
    lengths = [*torch.randint(LONGEST // 8, LONGEST, (11,)).tolist(), LONGEST]

    def seconds_for_steps(batch: int) -> float | None:
        start = time.perf_counter()
        try:
            for length in lengths:
                optimizer.zero_grad()
                inputs = torch.randn(batch, length, 1024, device="cuda", dtype=torch.bfloat16)
                model(inputs).float().square().mean().backward()
                optimizer.step()
        except torch.OutOfMemoryError:
            return None
        torch.cuda.synchronize()
        return time.perf_counter() - start

    seconds = min(seconds_for_steps(4) or 0 for _ in range(3))
    figures = {"ms": 1000 * seconds / len(lengths), "MiB": torch.cuda.max_memory_reserved() / 2**20}
    fits, fails = 4, 512
    while fails - fits > 1:
        batch = (fits + fails) // 2
        torch.cuda.empty_cache()
        fits, fails = (batch, fails) if seconds_for_steps(batch) else (fits, batch)
    return figures | {"batch": fits}


def main() -> int:
    ours = measure(__file__, "train", driver="gpu", with_pool=True)
    for mode, settings in [("default", ""), ("expandable", "expandable_segments:True")]:
        theirs = measure(
            __file__, "train", driver="gpu", with_pool=False, PYTORCH_CUDA_ALLOC_CONF=settings
        )
        if ours is None or theirs is None:
            return 1
        print_heading("Training on varying lengths", mode)
        print_figure("ms for a step", ours["ms"], theirs["ms"])
        print_figure("peak MiB held", ours["MiB"], theirs["MiB"])
        print(f"{'the largest batch that fits':<48}{ours['batch']:>14}{theirs['batch']:>14}")
    return 0


if __name__ == "__main__":
    sys.exit(print(json.dumps(train())) if len(sys.argv) > 1 else main())
