"""The baseline: a streaming float64 mean of F32 safetensors files. Prints seconds, CPU seconds and peak bytes."""

import resource
import sys
import time
from pathlib import Path

import numpy as np


def values(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        return np.fromfile(file, "<f4", offset=int.from_bytes(file.read(8), "little"))


def main() -> None:
    paths = sorted(Path(sys.argv[1]).iterdir())
    wall, cpu = time.perf_counter(), time.process_time()
    total = values(paths[0]).astype(np.float64)
    for path in paths[1:]:
        total += values(path)
    total /= len(paths)
    total.astype(np.float32)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(time.perf_counter() - wall, time.process_time() - cpu, peak)


if __name__ == "__main__":
    main()
