"""Upper tails of the normal and Student t distributions, which keep their relative accuracy far out."""

import math
from itertools import count


def normal_tail(z: float) -> float:
    """P(Z >= z) for a standard normal Z."""
    return math.erfc(z / math.sqrt(2)) / 2


def normal_bar(tail: float) -> float:
    """The z for which `normal_tail(z)` is `tail`, which lies strictly between 0 and 1."""
    from statistics import NormalDist  # slow to import, and rarely needed

    return -NormalDist().inv_cdf(tail)


def student_tail(t: float, freedom: float) -> float:
    """P(T >= t) for Student's T with `freedom` degrees of freedom."""
    if t < 0:
        return 1 - student_tail(-t, freedom)
    odds = t * t / freedom
    if odds == 0:
        return 0.5
    if odds == math.inf:
        return 0.0
    # The tail is half the regularised incomplete beta function I_x(a, 1/2).
    a, x, rest = freedom / 2, 1 / (1 + odds), odds / (1 + odds)
    front = math.exp(_log_gamma_step(a) - a * math.log1p(odds)) * math.sqrt(rest / math.pi)
    if x < (a + 1) / (a + 2.5):
        return front / (a * _beta_fraction(a, 0.5, x)) / 2
    return 0.5 - front / _beta_fraction(0.5, a, rest)


def student_bar(tail: float, freedom: float) -> float:
    """The t for which `student_tail(t, freedom)` is `tail`, which lies strictly between 0 and 1/2."""
    low, high = 0.0, 1 / tail  # beyond it even with one degree of freedom
    while high - low > 1e-10 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if student_tail(middle, freedom) > tail else (low, middle)
    return high


def _log_gamma_step(a: float) -> float:
    """log Gamma(a + 1/2) - log Gamma(a). A series for a large `a`, where the logarithms would cancel."""
    if a < 100:
        return math.lgamma(a + 0.5) - math.lgamma(a)
    return math.log(a) / 2 - 1 / (8 * a) + 1 / (192 * a**3) - 1 / (640 * a**5)


def _beta_fraction(a: float, b: float, x: float) -> float:
    """1 + d1 / (1 + d2 / (1 + ...)), the incomplete beta function's continued fraction, by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        upper, lower = 1 + term / upper, 1 / (1 + term * lower)
        value *= upper * lower
        if step % 2 and not abs(upper * lower - 1) > 1e-15:
            break
    return value
