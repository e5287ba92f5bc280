import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PACKAGE = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def stripes(tmp_path_factory):
    """In MNIST's format. An image's label is where its stripe lies."""
    folder = tmp_path_factory.mktemp("data")
    labels = np.arange(1000, dtype=np.uint8) % 10
    images = 255 * (np.arange(784) // 56 - 2 == labels[:, None]).astype(np.uint8)
    for part in ("train", "t10k"):
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(bytes(16) + images.tobytes()))
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(bytes(8) + labels.tobytes())
    return folder


def run(*arguments, path):
    environment = {**os.environ, "PYTHONPATH": str(path), "OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_installed_wheel_runs_the_mnist_experiment(federation, stripes, tmp_path):
    source = shutil.copytree(PACKAGE, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    run("-m", "pip", "wheel", *offline, "--wheel-dir", tmp_path, source, path="")
    run("-m", "pip", "install", *offline, "--target", tmp_path / "site", next(tmp_path.glob("*.whl")), path="")

    output = run(
        PACKAGE / "examples/mnist_fedavg.py", stripes, "--rounds", "8", "--target", "0.8", path=tmp_path / "site"
    )

    assert (tmp_path / "site/fedfold/py.typed").exists()
    assert float(output.splitlines()[-1].split(",")[1]) >= 0.8


def test_three_sites_train_the_cnn(federation, stripes):
    output = run(PACKAGE / "examples/cnn_three_sites.py", stripes, "--rounds", "2", path=PACKAGE / "src")

    assert float(output.split()[-1]) > 0.8


def test_in_the_adapter_example_only_adapters_move_each_round(federation, link, monkeypatch):
    monkeypatch.setenv("FEDFOLD_URL", link.url)

    output = run(PACKAGE / "examples/lora_adapters.py", "--rounds", "4", path=PACKAGE / "src")

    base, adapters, before, after = map(float, re.findall(r"[\d.]{2,}", output))
    sites, rounds = 3, 4
    # Beside the rounds, the admin uploads both files and downloads the result.
    assert link.moved == (1 + sites) * base + (2 + 2 * sites * rounds) * adapters
    assert adapters < base / 25
    assert after < before / 2
