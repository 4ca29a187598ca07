"""The inputs of Poly's rows, as Data.java makes them, in NumPy or CuPy."""

import importlib
import math
from types import ModuleType

import numpy as np
from peers import Array, Sizes

WT = [float(np.float32(a) / np.float32(b)) for a, b in [(4, 9)] + [(1, 9)] * 4 + [(1, 36)] * 4]


def inputs(xp: ModuleType, name: str, s: Sizes) -> tuple[Array, ...]:
    """The arrays of PolyCases.java, less its scratch space."""

    def hashes(seed: int, *shape: int) -> Array:
        u = np.uint32
        h = xp.arange(math.prod(shape), dtype=u) + u(seed * 0x9E3779B9 % 2**32)
        h = (h ^ h >> u(16)) * u(0x85EBCA6B)
        h = (h ^ h >> u(13)) * u(0xC2B2AE35)
        return ((h ^ h >> u(16)) >> u(9)).astype(np.int32).reshape(shape)

    def doubles(seed: int, *shape: int) -> Array:
        return (hashes(seed, *shape).astype(np.float64) + 0.5) / 2**23

    def f32(a: Array) -> Array:
        return a.astype(np.float32)

    def floats(seed: int, *shape: int) -> Array:
        return f32(doubles(seed, *shape))

    def starts(c: Array) -> Array:
        return xp.concatenate([xp.zeros(1, np.int32), xp.cumsum(c).astype(np.int32)])

    def spd(n: int) -> Array:
        a = xp.triu(doubles(1, n, n))
        return a + xp.triu(a, 1).T + n * xp.eye(n)

    def bfs(n: int) -> tuple[Array, ...]:
        first = starts(2 + hashes(1, n) % 9)
        owner = (xp.searchsorted(first, xp.arange(int(first[-1]), dtype=np.int32), side="right") - 1).astype(np.int32)
        return owner, hashes(2, int(first[-1])) % n, xp.full(n, -1, np.int32)

    def pagerank(t: int, n: int) -> tuple[Array, ...]:
        u = doubles(1, n)
        first = starts(xp.minimum(n // 10, 4 / xp.sqrt(u * xp.sqrt(u))).astype(np.int32))
        links = hashes(2, int(first[-1])) % n
        sparse = importlib.import_module("scipy.sparse" if xp is np else "cupyx.scipy.sparse")
        m = sparse.csr_matrix((xp.ones(links.size), links.copy(), first), shape=(n, n))
        m.sum_duplicates()
        return m, xp.bincount(links, minlength=n)

    def md(side: int) -> tuple[Array, ...]:
        count = 8 + hashes(1, side**3) % 17
        first = starts(count)
        n = int(first[-1])
        cell = xp.searchsorted(first, xp.arange(n, dtype=np.int32), side="right") - 1
        pos = xp.stack(
            [cell % side + doubles(2, n), cell // side % side + doubles(3, n), cell // side**2 + doubles(4, n)]
        )
        return pos, cell, xp.arange(n) - first[cell]

    return {
        "correlation": lambda m, n: (doubles(1, n, m),),
        "covariance": lambda m, n: (doubles(1, n, m),),
        "gemm": lambda i, j, k: (doubles(1, i, j), doubles(2, i, k), doubles(3, k, j)),
        "gemver": lambda n: (doubles(1, n, n), *[doubles(k, n) for k in range(2, 8)]),
        "gesummv": lambda n: (doubles(1, n, n), doubles(2, n, n), doubles(3, n)),
        "symm": lambda m, n: (doubles(1, m, n), doubles(2, m, m), doubles(3, m, n)),
        "syr2k": lambda m, n: (doubles(1, n, n), doubles(2, n, m), doubles(3, n, m)),
        "syrk": lambda m, n: (doubles(1, n, n), doubles(2, n, m)),
        "trmm": lambda m, n: (doubles(1, m, m), doubles(2, m, n)),
        "2mm": lambda i, j, k, n: (doubles(1, i, k), doubles(2, k, j), doubles(3, j, n), doubles(4, i, n)),
        "3mm": lambda i, j, k, n, m: (doubles(1, i, k), doubles(2, k, j), doubles(3, j, m), doubles(4, m, n)),
        "atax": lambda m, n: (doubles(1, m, n), doubles(2, n)),
        "bicg": lambda m, n: (doubles(1, n, m), doubles(2, m), doubles(3, n)),
        "doitgen": lambda r, q, p: (doubles(1, r, q, p), doubles(2, p, p)),
        "mvt": lambda n: (*[doubles(k, n) for k in range(1, 5)], doubles(5, n, n)),
        "cholesky": lambda n: (spd(n),),
        "durbin": lambda n: (0.5 / (xp.arange(n, dtype=np.float64) + 2),),
        "gramschmidt": lambda m, n: (doubles(1, m, n) - 0.5,),
        "lu": lambda n: (spd(n),),
        "ludcmp": lambda n: (spd(n), doubles(2, n)),
        "trisolv": lambda n: (spd(n), doubles(2, n)),
        "deriche": lambda w, h: (floats(1, w, h),),
        "floyd-warshall": lambda n: ((1 + hashes(1, n, n) % 999) * (1 - xp.eye(n, dtype=np.int32)),),
        "adi": lambda t, n: (doubles(1, n, n),),
        "fdtd-2d": lambda t, x, y: (doubles(1, x, y), doubles(2, x, y), doubles(3, x, y)),
        "heat-3d": lambda t, n: (doubles(1, n, n, n), doubles(1, n, n, n)),
        "jacobi-1d": lambda t, n: (doubles(1, n), doubles(2, n)),
        "jacobi-2d": lambda t, n: (doubles(1, n, n), doubles(2, n, n)),
        "hotspot": lambda t, n: (f32(320 + 10 * doubles(1, n, n)), floats(2, n, n)),
        "srad": lambda t, n, roi: (f32(1 + doubles(1, n, n)),),
        "pathfinder": lambda r, c: (hashes(1, r, c) % 10,),
        "needleman-wunsch": lambda n: (hashes(1, n) % 4, hashes(2, n) % 4),
        "bfs": bfs,
        "pagerank": pagerank,
        "lbm-d2q9": lambda t, n: (f32(xp.asarray(WT)[:, None, None] * (1 + 0.1 * doubles(1, 9, n, n))),),
        "md-cells": md,
        "layernorm": lambda r, n: (floats(1, r, n), floats(2, n), floats(3, n)),
        "mri-q": lambda k, n: (*[floats(i, k) for i in range(1, 6)], *[floats(i, n) for i in range(6, 9)]),
    }[name](*s)
