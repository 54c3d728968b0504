"""Learns a plate's conductivity from the temperatures that a few heaters cause. Needs PyTorch and Matplotlib.

python inverse_problem.py [side] [picture.svg]
"""

import sys

import torch
from matplotlib.figure import Figure

import cgsolve.torch


def heat_matrix(conductivity: torch.Tensor) -> torch.Tensor:
    """-div(k grad u) on a square grid, which loses a little heat everywhere."""
    k = conductivity.flatten()
    cells = torch.arange(len(k))
    grid = cells.view(conductivity.shape)
    i = torch.cat([grid[:-1].flatten(), grid[:, :-1].flatten()])
    j = torch.cat([grid[1:].flatten(), grid[:, 1:].flatten()])
    between = (k[i] + k[j]) / 2
    places = torch.stack([torch.cat([i, j, i, j, cells]), torch.cat([i, j, j, i, cells])])
    values = torch.cat([between, between, -between, -between, torch.full_like(k, 0.05)])
    return torch.sparse_coo_tensor(places, values, (len(k), len(k)), check_invariants=True)


def main(side: str = "24", picture: str = "inverse_problem.svg") -> None:
    n = int(side)
    y, x = torch.meshgrid(2 * [torch.linspace(0, 1, n, dtype=torch.float64)], indexing="ij")
    truth = 1 + 2 * torch.exp(-30 * ((x - 0.6) ** 2 + (y - 0.4) ** 2))
    spots = [(0.1, 0.1), (0.1, 0.9), (0.9, 0.1), (0.9, 0.9)]
    heaters = torch.stack([torch.exp(-50 * ((x - p) ** 2 + (y - q) ** 2)).flatten() for p, q in spots], dim=1)
    measured = cgsolve.torch.solve(heat_matrix(truth), heaters)

    logarithm = torch.zeros_like(truth, requires_grad=True)
    optimizer = torch.optim.LBFGS([logarithm], max_iter=100, line_search_fn="strong_wolfe")

    def misfit() -> torch.Tensor:
        optimizer.zero_grad()
        loss = (cgsolve.torch.solve(heat_matrix(logarithm.exp()), heaters) - measured).square().sum()
        loss.backward()
        return loss

    optimizer.step(misfit)
    learnt = logarithm.detach().exp()
    before, after = ((guess - truth).norm() / truth.norm() for guess in (1, learnt))
    print(f"The conductivity's error fell from {before:.1%} to {after:.1%}.")

    figure = Figure(figsize=(8, 3.5), layout="constrained")
    for axes, title, field in zip(figure.subplots(1, 2), ("true", "learnt"), (truth, learnt), strict=True):
        image = axes.imshow(field.numpy(), vmin=1, vmax=3, origin="lower", extent=(0, 1, 0, 1))
        axes.set_title(f"{title} conductivity")
    figure.colorbar(image)
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
