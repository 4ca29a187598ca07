#!/usr/bin/env python3
"""Writes FloatApproximations.java, the constants and polynomials behind FloatMath. Needs mpmath."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from mpmath import atanh, cos, exp, fdot, log, lu_solve, matrix, mp, mpf, pi, sin, sqrt, tanh

mp.prec = 200
TARGET = Path(__file__).parent.parent / "java/src/main/java/dev/cortado/internal/math/FloatApproximations.java"
POINTS = 80
ROUNDS = 15

Function = Callable[[mpf], mpf]


def to_float(value: mpf) -> mpf:
    with mp.workprec(24):
        return +value


def literal(value: mpf) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits[:-7]}p{int(exponent)}f"


def constant(name: str, value: mpf, suffixes: tuple[str, ...] = ("",)) -> Iterator[str]:
    for suffix in suffixes:
        yield f"    static final float {name}{suffix} = {literal(to_float(value))};"
        value -= to_float(value)


def minimax(rows: list[list[mpf]], targets: list[mpf]) -> list[mpf]:
    """Lawson's iteration: least squares, with ever more weight where the error is largest."""
    weights, columns = [mpf(1)] * len(rows), list(zip(*rows, strict=True))
    for _ in range(ROUNDS):
        weighted = [[weight * entry for weight, entry in zip(weights, column, strict=True)] for column in columns]
        normal = matrix([[fdot(left, right) for right in columns] for left in weighted])
        solution = list(lu_solve(normal, matrix([fdot(left, targets) for left in weighted])))
        weights = [
            weight * abs(fdot(row, solution) - target)
            for weight, row, target in zip(weights, rows, targets, strict=True)
        ]
        total = sum(weights)
        weights = [weight / total for weight in weights]
    return solution


def tail(
    name: str, meaning: str, function: Function, head: Sequence[mpf], interval: Sequence[float], terms: int
) -> Iterator[str]:
    """Fits what `head`, a polynomial's exact first coefficients, leaves of the function, over its last power.

    The error that counts is the whole function's. Each coefficient is rounded before the later ones are fitted, so
    that they make up for its rounding.
    """
    low, high = interval
    points = [low + (high - low) * (1 - cos(pi * (i + 0.5) / POINTS)) / 2 for i in range(POINTS)]
    scales = [1 / function(t) for t in points]
    left = [
        (function(t) - sum(c * t**n for n, c in enumerate(head))) * scale
        for t, scale in zip(points, scales, strict=True)
    ]
    rows = [[t ** (len(head) - 1 + n) * scale for n in range(terms)] for t, scale in zip(points, scales, strict=True)]
    coefficients = []
    for n in range(terms):
        coefficients.append(to_float(minimax([row[n:] for row in rows], left)[0]))
        left = [rest - coefficients[-1] * row[n] for rest, row in zip(left, rows, strict=True)]
    yield ""
    yield f"    /** {meaning}, within 2^{float(log(max(map(abs, left)), 2)):.1f}. */"
    yield f"    static float {name}(float t) {{"
    yield f"        float sum = {literal(coefficients[-1])};"
    for coefficient in coefficients[-2:0:-1]:
        yield f"        sum = Math.fma(sum, t, {literal(coefficient)});"
    yield f"        return Math.fma(sum, t, {literal(coefficients[0])});"
    yield "    }"


def of_square(function: Function) -> Function:
    return lambda square: function(sqrt(square))


def lines() -> Iterator[str]:
    pair, one = ("", "_LOW"), mpf(1)
    yield "// Written by scripts/float_math_constants.py."
    yield "package dev.cortado.internal.math;"
    yield ""
    yield "/**"
    yield " * Constants, each followed by what its rounding left out, and minimax fits of the tails of series. Where a"
    yield " * tail is added to a fraction, that is the nearest float. The errors are relative to the whole series,"
    yield " * before rounding."
    yield " */"
    yield "final class FloatApproximations {"
    yield from constant("LN_2", log(2), pair)
    yield from constant("LOG2_E", 1 / log(2))
    yield from constant("LOG10_E", 1 / log(10), pair)
    yield from constant("THIRD", one / 3, pair)
    yield from constant("HALF_PI", pi / 2, pair + ("_LOWEST",))
    yield from constant("TWO_OVER_PI", 2 / pi)
    yield ""
    yield "    private FloatApproximations() {}"
    yield from tail(
        "expTail",
        "e^t = 1 + t + t^2/2 + t^3/6 + t^4 (1/24 + tail) for |t| up to ln(2)/2",
        exp,
        [1, 1, one / 2, one / 6, to_float(one / 24)],
        [-0.3467, 0.3467],
        5,
    )
    yield from tail(
        "cothTail",
        "3 x coth x = 3 + t + t^2 tail, where t = x^2 and |x| is up to ln(2)/4",
        of_square(lambda x: 3 * x / tanh(x)),
        [3, 1, 0],
        [0, 0.03004],
        3,
    )
    yield from tail(
        "atanhTail",
        "2 atanh(x/2) / x = 1 + t/12 + t^2 (1/80 + tail), where t = x^2 is up to 0.16",
        of_square(lambda x: 2 * atanh(x / 2) / x),
        [1, one / 12, to_float(one / 80)],
        [0, 0.1601],
        4,
    )
    yield from tail(
        "sinTail",
        "sin(x) / x = 1 - t/6 + t^2 (1/120 + tail), where t = x^2 is up to 0.625",
        of_square(lambda x: sin(x) / x),
        [1, -one / 6, to_float(one / 120)],
        [0, 0.625],
        4,
    )
    yield from tail(
        "cosTail",
        "cos x = 1 - t/2 + t^2/24 + t^3 (-1/720 + tail), where t = x^2 is up to 0.625",
        of_square(cos),
        [1, -one / 2, one / 24, to_float(-one / 720)],
        [0, 0.625],
        3,
    )
    yield "}"


TARGET.write_text("\n".join(lines()) + "\n")
