"""The work of PolyCases.java, at the same precision and on the same inputs, in CuPy and in JAX.

PyTorch stands in for CuPy in the layer norm, and NumPy does on a CPU.
"""

import importlib
import os
import time
from collections.abc import Callable

from peers import ON_CPU, Array, Sizes, checksum, describe, report, report_failure, rows
from poly_inputs import inputs
from poly_kernels import Kernel, kernels

RUNS = 4
SLOW_SECONDS = 1.5

# On a GPU these would only repeat CuPy's cuBLAS calls, after a long wait for XLA's autotuning.
GEMMS = {"correlation", "covariance", "gemm", "symm", "syr2k", "syrk", "trmm", "2mm", "3mm", "doitgen"}

xp = importlib.import_module("numpy" if ON_CPU else "cupy")


def synchronise() -> None:
    if not ON_CPU:
        xp.cuda.runtime.deviceSynchronize()


def measure(peer: str, name: str, run: Callable[..., Array], arguments: Callable[[], list[Array]]) -> None:
    seconds = []
    for _ in range(RUNS):
        fresh, result = arguments(), None
        synchronise()
        start = time.perf_counter()
        result = run(*fresh)
        synchronise()
        seconds.append(time.perf_counter() - start)
        if len(seconds) == 2 and seconds[1] > SLOW_SECONDS:
            break
    report(peer, name, seconds, lambda: checksum(xp, xp.asarray(result[0] if isinstance(result, tuple) else result)))


def measure_eagerly(name: str, sizes: Sizes, kernel: Kernel) -> None:
    data = inputs(xp, name, sizes)
    measure(
        "torch" if name == "layernorm" and not ON_CPU else xp.__name__,
        name,
        lambda *arrays: kernel(sizes, *arrays),
        lambda: [a.copy() if isinstance(a, xp.ndarray) else a for a in data],
    )


def measure_in_jax(name: str, sizes: Sizes, kernel: Kernel) -> None:
    jax = importlib.import_module("jax")
    data = [jax.block_until_ready(jax.device_put(a if ON_CPU else a.get())) for a in inputs(xp, name, sizes)]
    compiled = jax.jit(lambda *arrays: kernel(sizes, *arrays))
    measure("jax", name, lambda *arrays: jax.block_until_ready(compiled(*arrays)), lambda: data)


def eager_kernels() -> dict[str, Kernel]:
    return kernels(xp, importlib.import_module("scipy.linalg" if ON_CPU else "cupyx.scipy.linalg"))


def jax_kernels() -> dict[str, Kernel]:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    print("# jax backend", jax.default_backend(), flush=True)
    return {name: kernel for name, kernel in kernels(jax.numpy, None, jax).items() if ON_CPU or name not in GEMMS}


def main() -> None:
    for peer, load, measure_one in (xp.__name__, eager_kernels, measure_eagerly), ("jax", jax_kernels, measure_in_jax):
        try:
            table = load()
        except Exception as error:
            print(f"# {peer} is unavailable: {describe(error)}", flush=True)
            continue
        for name, sizes in rows().items():
            try:
                if name in table:
                    measure_one(name, sizes, table[name])
            except Exception as error:
                report_failure(peer, name, error)
            if not ON_CPU:
                xp.get_default_memory_pool().free_all_blocks()


if __name__ == "__main__":
    main()
