"""The baseline: a streaming float64 mean of F32 safetensors files. Prints seconds, CPU seconds and peak bytes."""

import re
import sys
import time
from pathlib import Path

import numpy as np


def values(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        return np.fromfile(file, "<f4", offset=int.from_bytes(file.read(8), "little"))


def peak_bytes() -> int:
    """Not from getrusage, which on Linux starts at the parent's size."""
    status = Path("/proc/self/status")
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) if status.exists() else 0


def main() -> None:
    paths = sorted(Path(sys.argv[1]).iterdir())
    wall, cpu = time.perf_counter(), time.process_time()
    total = values(paths[0]).astype(np.float64)
    for path in paths[1:]:
        total += values(path)
    total /= len(paths)
    total.astype(np.float32)
    print(time.perf_counter() - wall, time.process_time() - cpu, peak_bytes())


if __name__ == "__main__":
    main()
