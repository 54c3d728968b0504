"""Prints the model of docs/mpi.md: python -m bench.scaling_model PRODUCT_US ITERATION_US

The arguments are one card's measured times on grid3d-200. Halos are counted, and the network is assumed.
"""

import math
import sys

SIDE, DOUBLE = 200, 8
LINK_BYTES_PER_US = 25e3  # a 200 Gbit/s port for each card
MESSAGE_US, SUM_STEP_US = 15, 5  # a halo's latency, and that of each doubling of an all-reduce
KERNEL_US, ADDED_KERNELS, SUMS = 2, 5, 2  # of an iteration on ranks, in a graph
LEAST_ITERATION_US = 9  # the fused engine's latency, which no share of the rows goes below


def blocks_along_axes(cards: int) -> list[int]:
    """Halves the longest side each time, as the partitioner's bisection does."""
    halvings = round(math.log2(cards))
    return [2 ** ((halvings + axis) // 3) for axis in range(3)]


def halo_rows(sides: list[float], blocks: list[int]) -> float:
    """Of a block with as many neighbours as any."""
    return sum(min(count - 1, 2) * math.prod(sides) / side for side, count in zip(sides, blocks, strict=True))


def iteration(cards: int, sides: list[float], product_us: float, iteration_us: float) -> tuple[float, float]:
    """The halo's bytes and the microseconds."""
    share = math.prod(sides) / SIDE**3
    halo = DOUBLE * halo_rows(sides, blocks_along_axes(cards))
    exposed = max(0, MESSAGE_US + halo / LINK_BYTES_PER_US - share * product_us)
    sums = SUMS * SUM_STEP_US * math.log2(cards)
    return halo, max(share * iteration_us, LEAST_ITERATION_US) + exposed + ADDED_KERNELS * KERNEL_US + sums


def main(product_us: float, iteration_us: float) -> None:
    print("| GPUs | 200³ each: halo, MB | µs | Efficiency | 800³ in all: halo, MB | µs | Efficiency |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for cards in (8, 32, 128, 512, 1024):
        cells = [f"{cards:,}"]
        for sides in ([float(SIDE)] * 3, [800 / count for count in blocks_along_axes(cards)]):
            halo, us = iteration(cards, sides, product_us, iteration_us)
            cells += [f"{halo / 1e6:.2f}", f"{us:,.0f}", f"{iteration_us * math.prod(sides) / SIDE**3 / us:.0%}"]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
