"""Poly's computations, as users of CuPy and of JAX would write them."""

import math
from collections.abc import Callable
from types import ModuleType

import numpy as np
from peers import Array, Sizes
from poly_inputs import WT

# What a loop carries from one step to the next.
State = Array | tuple[Array, ...]
# The array that is checksummed, first in a tuple if there are several.
Result = Array | tuple[Array, ...]
# Takes the sizes and then the inputs.
Kernel = Callable[..., Result]

AL, BE = 1.5, 1.2
CX, CY = (0, 1, 0, -1, 0, 1, -1, -1, 1), (0, 0, 1, 0, -1, 1, 1, -1, -1)
# An axis without its two ends.
M = slice(1, -1)


def kernels(xp: ModuleType, la: ModuleType | None, jax: ModuleType | None = None) -> dict[str, Kernel]:
    """The rows that this library has. `la` is its SciPy-like linear algebra, which JAX does not need."""
    if jax:
        loop, scan = jax.lax.fori_loop, jax.lax.scan

        def put(a: Array, at: object, v: Array) -> Array:
            return a.at[at].set(v)

        def add(a: Array, at: object, v: Array) -> Array:
            return a.at[at].add(v)
    else:

        def loop(lo: int, hi: int, body: Callable[[int, State], State], state: State) -> State:
            for t in range(lo, hi):
                state = body(t, state)
            return state

        def put(a: Array, at: object, v: Array) -> Array:
            a[at] = v
            return a

        def add(a: Array, at: object, v: Array) -> Array:
            a[at] += v
            return a

    k = {}

    def kernel(name: str, on: object = True) -> Callable[[Kernel], None]:
        return lambda f: k.__setitem__(name, f) if on else None

    @kernel("correlation")
    def _(s: Sizes, x: Array) -> Result:
        dev = x.std(axis=0)
        z = (x - x.mean(axis=0)) / (math.sqrt(s[1]) * xp.where(dev <= 0.1, 1.0, dev))
        return z.T @ z

    @kernel("covariance")
    def _(s: Sizes, x: Array) -> Result:
        z = x - x.mean(axis=0)
        return z.T @ z / (s[1] - 1)

    @kernel("gemver")
    def _(s: Sizes, a: Array, u1: Array, v1: Array, u2: Array, v2: Array, y: Array, z: Array) -> Result:
        a += xp.stack([u1, u2], 1) @ xp.stack([v1, v2]) if not jax else xp.outer(u1, v1) + xp.outer(u2, v2)
        return AL * (a @ (BE * (y @ a) + z)), a

    k["gemm"] = lambda s, c, a, b: AL * (a @ b) + BE * c
    k["gesummv"] = lambda s, a, b, x: AL * (a @ x) + BE * (b @ x)
    k["symm"] = lambda s, c, a, b: AL * ((xp.tril(a) + xp.tril(a, -1).T) @ b) + BE * c
    k["syrk"] = lambda s, c, a: xp.tril(AL * (a @ a.T) + BE * c) + xp.triu(c, 1)
    k["trmm"] = lambda s, a, b: AL * (b + xp.tril(a, -1).T @ b)
    k["2mm"] = lambda s, a, b, c, d: AL * (a @ b) @ c + BE * d
    k["3mm"] = lambda s, a, b, c, d: (a @ b) @ (c @ d)
    k["atax"] = lambda s, a, x: (a @ x) @ a
    k["bicg"] = lambda s, a, p, r: (r @ a, a @ p)
    k["doitgen"] = lambda s, a, c: a.reshape(-1, s[2]) @ c
    k["mvt"] = lambda s, x1, x2, y1, y2, a: (x2 + y2 @ a, x1 + a @ y1)

    @kernel("syr2k")
    def _(s: Sizes, c: Array, a: Array, b: Array) -> Result:
        p = a @ b.T
        return xp.tril(AL * (p + p.T) + BE * c) + xp.triu(c, 1)

    if not jax:  # cuSOLVER. Its QR is Householder's and its LU pivots; these inputs need no swap.
        k["cholesky"] = lambda s, a: xp.tril(xp.linalg.cholesky(a)) + xp.triu(a, 1)
        k["gramschmidt"] = lambda s, a: xp.linalg.qr(a)[::-1]
        k["lu"] = lambda s, a: la.lu_factor(a, check_finite=False)[0]
        k["ludcmp"] = lambda s, a, b: xp.linalg.solve(a, b)
        k["trisolv"] = lambda s, a, b: la.solve_triangular(a, b, lower=True, check_finite=False)

    @kernel("durbin", jax)
    def _(s: Sizes, r: Array) -> Result:
        i = xp.arange(s[0])

        def step(n: int, state: State) -> State:
            y, alpha, beta = state
            beta = (1 - alpha * alpha) * beta
            alpha = -(r[n] + xp.where(i < n, r[n - i - 1] * y, 0).sum()) / beta
            return xp.where(i < n, y + alpha * y[n - i - 1], xp.where(i == n, alpha, y)), alpha, beta

        return loop(1, s[0], step, (put(xp.zeros_like(r), 0, -r[0]), -r[0], xp.ones_like(r[0])))[0]

    @kernel("deriche", jax)
    def _(s: Sizes, x: Array) -> Result:
        al = 0.25
        e, e2 = math.exp(-al), math.exp(-2 * al)
        g = (1 - e) ** 2 / (1 + 2 * al * e - e2)
        a1, a2, a3, a4, b1, b2 = g, g * e * (al - 1), g * e * (al + 1), -g * e2, 2**-al, -e2

        def down(x: Array) -> Array:
            def forth(c: State, v: Array) -> tuple[State, Array]:
                y = a1 * v + a2 * c[0] + b1 * c[1] + b2 * c[2]
                return (v, y, c[1]), y

            def back(c: State, v: Array) -> tuple[State, Array]:
                y = a3 * c[0] + a4 * c[1] + b1 * c[2] + b2 * c[3]
                return (v, c[0], y, c[2]), y

            z = xp.zeros_like(x[0])
            return scan(forth, (z, z, z), x, unroll=8)[1] + scan(back, (z, z, z, z), x, reverse=True, unroll=8)[1]

        return down(down(x.T).T)

    @kernel("floyd-warshall")
    def _(s: Sizes, d: Array) -> Result:
        return loop(0, s[0], lambda i, d: xp.minimum(d, d[:, i][:, None] + d[i][None, :]), d)

    @kernel("adi", jax)
    def _(s: Sizes, u: Array) -> Result:
        steps, n = s
        m1, m2 = 2 * n * n / steps, n * n / steps

        # Along axis 0, with ones at both ends. On a GPU, JAX's tridiagonal_solve is wrong at the timed size.
        def solve(a: float, b: float, rhs: Array) -> Array:
            def forth(c: State, r: Array) -> tuple[State, State]:
                pivot = a * c[0] + b
                c = -a / pivot, (r - a * c[1]) / pivot
                return c, c

            def back(x: Array, c: State) -> tuple[Array, Array]:
                x = c[0] * x + c[1]
                return x, x

            ones = xp.ones_like(rhs[0])
            coefficients = scan(forth, (xp.zeros_like(rhs[0, 0]), ones), rhs, unroll=8)[1]
            x = scan(back, ones, coefficients, reverse=True, unroll=8)[1]
            return xp.pad(x, ((1, 1), (0, 0)), constant_values=1)

        def step(t: int, state: State) -> State:
            u, v = state
            v = put(v, np.s_[:, M], solve(-m1 / 2, 1 + m1, m2 / 2 * (u[M, :-2] + u[M, 2:]) + (1 - m2) * u[M, M]))
            return put(u, M, solve(-m2 / 2, 1 + m2, (m1 / 2 * (v[:-2, M] + v[2:, M]) + (1 - m1) * v[M, M]).T).T), v

        return loop(0, steps, step, (u, xp.zeros_like(u)))

    @kernel("fdtd-2d")
    def _(s: Sizes, ex: Array, ey: Array, hz: Array) -> Result:
        def step(t: int, state: State) -> State:
            hz, ex, ey = state
            ey = add(put(ey, 0, t * 1.0), np.s_[1:], -0.5 * (hz[1:] - hz[:-1]))
            ex = add(ex, np.s_[:, 1:], -0.5 * (hz[:, 1:] - hz[:, :-1]))
            return add(hz, np.s_[:-1, :-1], -0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])), ex, ey

        return loop(0, s[0], step, (hz, ex, ey))

    def ping_pong(inner: object, stencil: Callable[[Array], Array]) -> Kernel:
        def step(t: int, state: State) -> State:
            b = put(state[1], inner, stencil(state[0]))
            return put(state[0], inner, stencil(b)), b

        return lambda s, a, b: loop(0, s[0], step, (a, b))

    def heat(a: Array) -> Array:
        c = a[M, M, M]
        return (
            0.125 * (a[2:, M, M] - 2 * c + a[:-2, M, M])
            + 0.125 * (a[M, 2:, M] - 2 * c + a[M, :-2, M])
            + 0.125 * (a[M, M, 2:] - 2 * c + a[M, M, :-2])
            + c
        )

    k["heat-3d"] = ping_pong((M, M, M), heat)
    k["jacobi-1d"] = ping_pong(M, lambda a: 0.33333 * (a[:-2] + a[M] + a[2:]))
    k["jacobi-2d"] = ping_pong((M, M), lambda a: 0.2 * (a[M, M] + a[M, :-2] + a[M, 2:] + a[2:, M] + a[:-2, M]))

    def around(a: Array) -> tuple[Array, ...]:  # North, south, west and east, clamped.
        p = xp.pad(a, 1, mode="edge")
        return p[:-2, M], p[2:, M], p[M, :-2], p[M, 2:]

    @kernel("hotspot")
    def _(s: Sizes, temp: Array, power: Array) -> Result:
        def step(t: int, a: Array) -> Array:
            n, so, w, e = around(a)
            return a + 0.5 * (power + (n + so - 2 * a) * 0.2 + (e + w - 2 * a) * 0.2 + (80 - a) * 0.01)

        return loop(0, s[0], step, temp)

    @kernel("srad")
    def _(s: Sizes, img: Array) -> Result:
        def step(t: int, a: Array) -> Array:
            roi = a[: s[2], : s[2]]
            q0 = roi.var() / roi.mean() ** 2
            dn, ds, dw, de = (x - a for x in around(a))
            g2, lap = (dn * dn + ds * ds + dw * dw + de * de) / (a * a), (dn + ds + dw + de) / a
            q = (0.5 * g2 - 0.0625 * lap * lap) / (1 + 0.25 * lap) ** 2
            c = xp.clip(1 / (1 + (q - q0) / (q0 * (1 + q0))), 0, 1)
            _, south, _, east = around(c)
            return a + 0.125 * (c * dn + south * ds + c * dw + east * de)

        return loop(0, s[0], step, img)

    @kernel("pathfinder")
    def _(s: Sizes, wall: Array) -> Result:
        def step(t: int, a: Array) -> Array:
            p = xp.concatenate([a[:1], a, a[-1:]])
            return wall[t] + xp.minimum(a, xp.minimum(p[:-2], p[2:]))

        return loop(1, s[0], step, wall[0])

    @kernel("needleman-wunsch", jax)
    def _(
        s: Sizes, a: Array, b: Array
    ) -> Result:  # A row at a time: the dependence along the row is a running maximum.
        ramp = 4 * xp.arange(s[0] + 1, dtype=np.int32)

        def row(up: Array, letter: Array) -> tuple[Array, Array]:
            best = xp.maximum(up[:-1] + xp.where(b == letter, 5, -3).astype(np.int32), up[1:] - 4)
            new = jax.lax.cummax(xp.concatenate([up[:1] - 4, best]) + ramp) - ramp
            return new, new

        return xp.concatenate([-ramp[None], scan(row, -ramp, a)[1]])

    @kernel("bfs", not jax)
    def _(s: Sizes, owner: Array, to: Array, level: Array) -> Result:
        level[0], depth = 0, 0
        while True:
            reached = to[(level == depth)[owner]]
            reached = reached[level[reached] < 0]
            if reached.size == 0:
                return level
            depth += 1
            level[reached] = depth

    @kernel("pagerank", not jax)
    def _(s: Sizes, links: Array, degree: Array) -> Result:
        n = s[1]
        part = xp.where(degree > 0, 1.0 / xp.maximum(degree, 1), 0.0)
        return loop(0, s[0], lambda t, r: 0.15 / n + 0.85 * (links @ (r * part)), xp.full(n, 1.0 / n))

    @kernel("lbm-d2q9")
    def _(s: Sizes, f: Array) -> Result:
        def step(t: int, f: Array) -> Array:
            rho = f.sum(axis=0)
            ux, uy = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) / rho, (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) / rho
            base, planes = 1 - 1.5 * (ux * ux + uy * uy), []
            for d in range(9):
                cu = 3 * CX[d] * ux + 3 * CY[d] * uy
                planes.append(
                    xp.roll(f[d] + 1.2 * (WT[d] * rho * (base + cu + 0.5 * cu * cu) - f[d]), (CY[d], CX[d]), (0, 1))
                )
            return xp.stack(planes)

        return loop(0, s[0], step, f)

    @kernel("md-cells", jax)
    def _(
        s: Sizes, pos: Array, cell: Array, slot: Array
    ) -> Result:  # Cells padded to 24 particles, as JAX MD does. A particle's pair with itself adds zero.
        n = s[0]
        grid = xp.full((3, n**3, 24), 1e6).at[:, cell, slot].set(pos).reshape(3, n, n, n, 24)
        wide = xp.pad(grid, ((0, 0), (1, 1), (1, 1), (1, 1), (0, 0)), constant_values=1e6)
        near = xp.concatenate(
            [wide[:, c : c + n, b : b + n, a : a + n] for c in range(3) for b in range(3) for a in range(3)], -1
        )
        d = [grid[i][..., None] - near[i][..., None, :] for i in range(3)]
        r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2]
        s2 = 0.1 / (r2 + 0.05)
        s6 = s2 * s2 * s2
        force = xp.where(r2 < 1, 24 * s6 * (2 * s6 - 1) * s2, 0)
        return tuple((force * x).sum(-1).reshape(-1, 24)[cell, slot] for x in d)

    @kernel("layernorm")
    def _(s: Sizes, x: Array, gain: Array, bias: Array) -> Result:
        if xp.__name__ == "cupy":  # PyTorch's fused kernel, on the same memory.
            import torch

            x, gain, bias = map(torch.from_dlpack, (x, gain, bias))
            return xp.from_dlpack(torch.nn.functional.layer_norm(x, (s[1],), gain, bias, 1e-5))
        return (x - x.mean(1, keepdims=True)) / xp.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + bias

    @kernel("mri-q")
    def _(s: Sizes, kx: Array, ky: Array, kz: Array, re: Array, im: Array, x: Array, y: Array, z: Array) -> Result:
        mag = re * re + im * im
        if jax:
            angle = 6.2831855 * (xp.outer(x, kx) + xp.outer(y, ky) + xp.outer(z, kz))
            return (xp.cos(angle) * mag).sum(1), (xp.sin(angle) * mag).sum(1)
        angle = xp.stack([x, y, z], 1) @ (6.2831855 * xp.stack([kx, ky, kz]))
        return xp.cos(angle) @ mag, xp.sin(angle) @ mag

    return k
