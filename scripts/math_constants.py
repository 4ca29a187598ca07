#!/usr/bin/env python3
"""Writes Approximations.java, the constants and polynomials behind DeviceMath. Needs mpmath."""

from collections.abc import Callable, Iterator
from pathlib import Path

from mpmath import atan, atanh, cbrt, chebyfit, cos, exp, log, mp, mpf, pi, sin, sqrt

mp.prec = 1500
TARGET = Path(__file__).parent.parent / "java/src/main/java/dev/cortado/internal/math/Approximations.java"
TWO_OVER_PI_WORDS = 19

Function = Callable[[mpf], mpf]


def literal(value: mpf) -> str:
    return float(value).hex().replace("p+", "p")


def constant(name: str, value: mpf, suffixes: tuple[str, ...] = ("",)) -> Iterator[str]:
    for suffix in suffixes:
        yield f"    static final double {name}{suffix} = {literal(value)};"
        value -= mpf(float(value))


def of_square(function: Function) -> Function:
    return lambda square: function(sqrt(square))


def polynomial(name: str, meaning: str, function: Function, interval: list[mpf], terms: int) -> Iterator[str]:
    with mp.workprec(300):
        coefficients, error = chebyfit(function, interval, terms, error=True)
    yield ""
    yield f"    /** {meaning}, within 2^{int(mp.ceil(log(error, 2)))} before rounding. */"
    yield f"    static double {name}(double t) {{"
    yield f"        double sum = {literal(coefficients[0])};"
    for coefficient in coefficients[1:-1]:
        yield f"        sum = Math.fma(sum, t, {literal(coefficient)});"
    yield f"        return Math.fma(sum, t, {literal(coefficients[-1])});"
    yield "    }"


def lines() -> Iterator[str]:
    pair, tiny = ("", "_LOW"), mpf(2) ** -40
    yield "// Written by scripts/math_constants.py."
    yield "package dev.cortado.internal.math;"
    yield ""
    yield "/** Constants, each followed by what its rounding left out, and Chebyshev fits of the tails of series. */"
    yield "final class Approximations {"
    yield from constant("LN_2", log(2), pair)
    yield from constant("LOG2_E", 1 / log(2))
    yield from constant("LOG10_E", 1 / log(10), pair)
    yield from constant("THIRD", mpf(1) / 3, pair)
    yield from constant("HALF_PI", pi / 2, pair + ("_LOWEST",))
    yield from constant("TWO_OVER_PI", 2 / pi)
    yield ""
    yield "    // The binary digits of 2/pi, 64 at a time."
    for word in range(1, TWO_OVER_PI_WORDS + 1):
        yield f"    static final long DIGITS_{word} = 0x{int(2 / pi * 2 ** (64 * word)) % 2**64:016X}L;"
    yield ""
    yield "    private Approximations() {}"
    yield from polynomial(
        "expTail",
        "(e^t - 1 - t - t^2/2) / t^3 for |t| up to ln(2)/2",
        lambda t: (exp(t) - 1 - t - t**2 / 2) / t**3,
        [-0.3467, 0.3467 + tiny],
        11,
    )
    yield from polynomial(
        "shortExpTail",
        "(e^t - 1 - t) / t^2 for |t| up to ln(2)/2",
        lambda t: (exp(t) - 1 - t) / t**2,
        [-0.3467, 0.3467 + tiny],
        11,
    )
    yield from polynomial(
        "shortAtanhTail",
        "(atanh x - x) / x^3, where t = x^2 and |x| is up to 0.172",
        of_square(lambda x: (atanh(x) - x) / x**3),
        [tiny, 0.02945],
        7,
    )
    yield from polynomial(
        "atanhTail",
        "(atanh x - x - x^3/3) / x^5, where t = x^2 and |x| is up to 0.172",
        of_square(lambda x: (atanh(x) - x - x**3 / 3) / x**5),
        [tiny, 0.02945],
        8,
    )
    yield from polynomial(
        "sinTail",
        "(sin x - x + x^3/6) / x^5, where t = x^2 and |x| is up to pi/4",
        of_square(lambda x: (sin(x) - x + x**3 / 6) / x**5),
        [tiny, 0.617],
        6,
    )
    yield from polynomial(
        "cosTail",
        "(cos x - 1 + x^2/2) / x^4, where t = x^2 and |x| is up to pi/4",
        of_square(lambda x: (cos(x) - 1 + x**2 / 2) / x**4),
        [tiny, 0.617],
        6,
    )
    yield from polynomial(
        "atanTail",
        "(atan x - x) / x^3, where t = x^2 and |x| is up to tan(pi/8)",
        of_square(lambda x: (atan(x) - x) / x**3),
        [tiny, 0.1716],
        12,
    )
    yield from polynomial("roughCbrt", "The cube root of t from 1 to 8", cbrt, [1, 8], 7)
    yield "}"


TARGET.write_text("\n".join(lines()) + "\n")
