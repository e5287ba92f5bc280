"""Three sites fine-tune a frozen network through LoRA adapters (Hu et al., 2021). Only the adapters move each round.

The data is synthetic: the sites' labels come from the base network after a change of low rank.
"""

import argparse
import secrets
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import nn

import fedfold

WIDTH, LAYERS, RANK, SITES = 256, 3, 4, 3


class LoraLinear(nn.Module):
    def __init__(self, frozen: torch.Tensor) -> None:
        super().__init__()
        self.frozen = frozen  # Not a parameter or a buffer, so it stays out of the state_dict.
        self.down = nn.Parameter(torch.randn(RANK, WIDTH) / WIDTH**0.5)
        self.up = nn.Parameter(torch.zeros(WIDTH, RANK))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.tanh(x @ self.frozen.T + x @ self.down.T @ self.up.T)


def adapted(base: dict[str, torch.Tensor]) -> nn.Module:
    return nn.Sequential(*(LoraLinear(base[name]) for name in sorted(base)))


def site(client: fedfold.Client, inputs: torch.Tensor, labels: torch.Tensor) -> None:
    for task in client:
        model = adapted(fedfold.load_state_dict(task.attachment("base")))  # Downloaded in the first round alone.
        model.load_state_dict(task.state_dict())
        optimiser = torch.optim.Adam(model.parameters(), task.config["learning_rate"])
        for x, y in zip(torch.split(inputs, 32), torch.split(labels, 32), strict=True):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.mse_loss(model(x), y))
            optimiser.step()
        task.submit(model.state_dict(), weight=len(inputs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    rounds = parser.parse_args().rounds
    torch.manual_seed(0)
    base = {f"layer{i}": torch.randn(WIDTH, WIDTH) / WIDTH**0.5 for i in range(LAYERS)}
    shifted = {name: w + torch.randn(WIDTH, 2) @ torch.randn(2, WIDTH) / WIDTH for name, w in base.items()}
    inputs = torch.randn(SITES + 1, 512, WIDTH)  # The last share is held out.
    labels = adapted(shifted)(inputs).detach()
    model = adapted(base)
    before = nn.functional.mse_loss(model(inputs[-1]), labels[-1]).item()

    admin, name = fedfold.Admin(), f"lora-{secrets.token_hex(4)}"
    job = {"name": name, "population": name, "rounds": rounds, "cohort": {"goal": SITES}}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(SITES) as pool:
        frozen = Path(scratch, "base.safetensors")
        fedfold.save(base, frozen)
        admin.create_job(job | {"config": {"learning_rate": 0.01}, "attachments": {"base": frozen}}, model.state_dict())
        keys = {Path(scratch, f"site-{i}"): admin.add_client(name, f"site-{i}") for i in range(SITES)}
        clients = [fedfold.Client(None, name, key, work_dir=folder, longest_wait=0.1) for folder, key in keys.items()]
        list(pool.map(site, clients, inputs, labels))
        print(f"base: {frozen.stat().st_size} bytes, once for each site")
    print(f"adapters: {admin.rounds(name)[-1]['model']['size']} bytes, each way and round")
    model.load_state_dict(admin.state_dict(name))
    print(f"held-out error: {before:.4f} before, {nn.functional.mse_loss(model(inputs[-1]), labels[-1]):.4f} after")


if __name__ == "__main__":
    main()
