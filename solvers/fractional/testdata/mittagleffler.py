"""Writes mittagleffler.csv: python mittagleffler.py > mittagleffler.csv (needs mpmath)."""

from itertools import product

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]


def mittag_leffler(alpha: float, beta: float, z: float) -> float:
    """Sum the power series in high precision, or the series in 1/z where that is exact."""
    mp.mp.dps = 30
    a, b, x = mp.mpf(alpha), mp.mpf(beta), mp.mpf(z)
    size = abs(x) ** (1 / a)
    if size > 300 and z < 0 and alpha < 1:
        return float(-mp.fsum(x**-k * mp.rgamma(b - a * k) for k in range(1, int(150 / a))))
    if size > 600:
        return float("inf")
    mp.mp.dps = 40 + int(size)
    total, k = mp.mpf(0), 0
    while True:
        term = x**k * mp.rgamma(b + a * k)
        total += term
        k += 1
        if b + a * k > size + 2 and abs(term) < 1e-25 * abs(total):
            return float(total)


print("alpha,beta,z,value")
for alpha in (0.02, 0.3, 0.5, 0.75, 0.99, 1.0):
    betas = dict.fromkeys((-2.3, 0.0, alpha, 1.0, 2.5, 12.0, 60.0))
    for beta, z in product(betas, (-1e4, -36.0, -4.0, -1.0, -0.51, 0.3, 0.6, 1.0, 1.05, 3.0, 25.0)):
        value = mittag_leffler(alpha, beta, z)
        if value != float("inf"):
            print(f"{alpha},{beta},{z},{value!r}")
