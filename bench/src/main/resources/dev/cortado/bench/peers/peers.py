"""What the peers' scripts share: their command line, and the lines that they print for Transcript.java.

A script takes `[--cpu] NAME=SIZE,SIZE...`. With --cpu it needs no GPU, which serves to check it at small sizes.
"""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

# An array of NumPy, CuPy, PyTorch or JAX, which have no common type.
Array = Any
Sizes = tuple[int, ...]

ON_CPU = "--cpu" in sys.argv


def rows() -> dict[str, Sizes]:
    pairs = (argument.split("=") for argument in sys.argv[1:] if argument != "--cpu")
    return {name: tuple(map(int, sizes.split(","))) for name, sizes in pairs}


def checksum(xp: ModuleType, array: Array, **placement: object) -> float:
    """As Outputs.checksum in Java. The weights make it depend on where each value is."""
    values = xp.abs(xp.asarray(array, dtype=xp.float64)).ravel()
    return float((values * (1 + xp.arange(len(values), **placement) % 7)).sum())


def report(peer: str, name: str, seconds: list[float], total: Callable[[], float]) -> None:
    """The figure is the median of all runs but the first, which compiles."""
    later = sorted(seconds[1:])
    line = f"{peer} {name} {later[len(later) // 2] * 1e3:.4f}"
    try:
        line += f" sum={total():.15e}"
    except Exception as error:
        line += f" with no checksum: {describe(error)}"
    print(line, flush=True)


def report_failure(peer: str, name: str, error: Exception) -> None:
    print(peer, name, "failed:", describe(error), flush=True)


def describe(error: Exception) -> str:
    return f"{type(error).__name__} {str(error)[:150]!r}"
