"""The work of Everyday.java, as users of PyTorch and of JAX would write it, in true FP32 and on the same inputs."""

import math
import os
import time
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import torch
import torch.nn.functional as F
from peers import ON_CPU, Array, Sizes, checksum, report, report_failure, rows

DEVICE = "cpu" if ON_CPU else "cuda"
RUNS = 10


class Work(NamedTuple):
    inputs: tuple[Array, ...]
    eager: Callable[..., Array]
    traced: Callable[..., Array]


def scrambled(*shape: int) -> Array:
    """As in EverydayCases.java."""
    return (torch.arange(math.prod(shape), device=DEVICE) * 0x9E3779B1 & 0xFFFFFFFF).view(shape)


def floats(*shape: int) -> Array:
    return (scrambled(*shape) >> 8).float() / 2**24


def ints(bound: int, *shape: int) -> Array:
    return ((scrambled(*shape) >> 4) % bound).int()


def octets(mask: int, *shape: int) -> Array:
    return (scrambled(*shape) >> 20 & mask).byte()


def doubles(n: int) -> Array:
    return (torch.arange(n * n, device=DEVICE) % 97).double().view(n, n) / 97


def life(c: Array, roll: Callable[..., Array]) -> Array:
    alive = sum(roll(c, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx)
    return (alive == 3) | (alive == 2) & (c == 1)


def wave(u: Array) -> Array:
    m = slice(1, -1)
    return 0.4 * u[m, m, m] + 0.1 * (
        u[:-2, m, m] + u[2:, m, m] + u[m, :-2, m] + u[m, 2:, m] + u[m, m, :-2] + u[m, m, 2:]
    )


def grey(p: Array) -> Array:
    return (77 * p[:, 0] + 150 * p[:, 1] + 29 * p[:, 2]) >> 8


WORK: dict[str, Callable[..., Work]] = {
    "column-means": lambda r, c: Work((floats(r, c),), lambda x: x.mean(0), lambda x: x.mean(0)),
    "column-maxima": lambda r, c: Work((ints(1 << 20, r, c),), lambda x: x.amax(0), lambda x: x.max(0)),
    "standardise": lambda r, c: Work(
        (floats(r, c),), lambda x: F.layer_norm(x, (c,)), lambda x: jax.nn.standardize(x, algorithm="stable")
    ),
    "small-products": lambda count, n: Work((floats(count, n, n), floats(count, n, n)), torch.bmm, jnp.matmul),
    "gram": lambda r, c: Work((floats(r, c),), lambda x: x.T @ x, lambda x: x.T @ x),
    "life": lambda n: Work((octets(1, n, n).char(),), lambda c: life(c, torch.roll), lambda c: life(c, jnp.roll)),
    "wave": lambda n: Work((floats(n, n, n),), wave, wave),
    "grey": lambda n: Work(
        (octets(255, n, 3),), lambda p: grey(p.int()).byte(), lambda p: grey(p.astype("int32")).astype("uint8")
    ),
    "channels": lambda batch, c, n: Work(
        (floats(batch, c, n, n), floats(c, c, 3, 3)),
        lambda x, w: F.conv2d(x, w, padding=1),
        lambda x, w: jax.lax.conv(x, w, (1, 1), "SAME"),
    ),
    "attention": lambda heads, n, d: Work(
        tuple(floats(1, heads, n, d) for _ in range(3)),
        F.scaled_dot_product_attention,
        lambda q, k, v: jax.nn.softmax(q @ k.swapaxes(2, 3) * 0.125) @ v,
    ),
    "embed": lambda n, d: Work((floats(n, d), ints(n, n)), lambda t, i: F.embedding(i, t), lambda t, i: t[i]),
    "cluster-sums": lambda n, d, clusters: Work(
        (floats(n, d), ints(clusters, n)),
        lambda x, k: torch.zeros(clusters, d, device=DEVICE).index_add_(0, k, x),
        lambda x, k: jax.ops.segment_sum(x, k, clusters),
    ),
    "window": lambda n, w: Work(
        (floats(n),),
        lambda x: F.avg_pool1d(x[None], w, 1),
        lambda x: jax.lax.reduce_window(x, jnp.float32(0), jax.lax.add, (w,), (1,), "VALID") / w,
    ),
    "gelu": lambda n: Work((floats(n),), lambda x: F.gelu(x, approximate="tanh"), jax.nn.gelu),
    "row-argmax": lambda r, c: Work((floats(r, c),), lambda x: x.argmax(1), lambda x: x.argmax(1)),
    "double-product": lambda n: Work((doubles(n), doubles(n)), torch.mm, jnp.matmul),
}


def total(name: str, result: Array) -> float:
    tensor = result if isinstance(result, torch.Tensor) else torch.from_dlpack(result)
    # Java's wave has a border of zeros, where the peers return only the interior.
    return checksum(torch, F.pad(tensor, (1,) * 6) if name == "wave" else tensor, device=DEVICE)


def measure(peer: str, name: str, run: Callable[[], Array], wait: Callable[[Array], object]) -> None:
    try:
        seconds = []
        for _ in range(RUNS):
            start = time.perf_counter()
            wait(run())
            seconds.append(time.perf_counter() - start)
        report(peer, name, seconds, lambda: total(name, jax.block_until_ready(run())))
    except Exception as error:
        report_failure(peer, name, error)


def synchronise(_: Array = None) -> None:
    if not ON_CPU:
        torch.cuda.synchronize()


def compare(name: str, sizes: Sizes) -> None:
    inputs, eager, traced = WORK[name](*sizes)
    synchronise()
    measure("torch", name, lambda: eager(*inputs), synchronise)
    arrays, compiled = [jax.dlpack.from_dlpack(x) for x in inputs], jax.jit(traced)
    measure("jax", name, lambda: compiled(*arrays), jax.block_until_ready)


def main() -> None:
    # JAX reads this when it first uses the GPU, and would otherwise take most of its memory.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.config.update("jax_enable_x64", True)
    for name, sizes in rows().items():
        compare(name, sizes)


if __name__ == "__main__":
    main()
