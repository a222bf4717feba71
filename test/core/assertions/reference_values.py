"""Writes reference_values.json: python3 reference_values.py, with numpy and scipy installed."""
import json
import pathlib

import numpy as np
import scipy
from scipy import stats


def uniform(seed, count):
    """The generator of statistics.test.ts. It and the arithmetic below are exact in both languages."""
    values = []
    for _ in range(count):
        seed = seed * 48271 % 2147483647
        values.append(seed / 2147483647)
    return np.array(values)


def skewed(seed, count):
    u = uniform(seed, count)
    return u / (1.01 - u) - 0.5


x, many = skewed(1, 1001), skewed(2, 100_000)
low, high = np.quantile(x, [0.25, 0.75])

gps = 1.7e12 + np.arange(500) * 600.0
device = gps + (2 + np.arange(500) * 0.012 + uniform(3, 500))
line = stats.linregress(gps - gps[0], device - gps)
residuals = device - gps - line.intercept - line.slope * (gps - gps[0])

ell = np.tile(np.arange(10.0), 30) * 1000 + uniform(4, 300) * 900
n_eff, speed = 1 + uniform(5, 300), 2e8 + uniform(6, 300) * 1e8
paths = list(zip(*(np.split(each, 30) for each in (ell, n_eff, speed))))
form1 = np.array([np.trapezoid(n, l) / c[0] for l, n, c in paths])
form2 = np.array([np.trapezoid(n / c, l) for l, n, c in paths])
difference = np.abs(form1 - form2)

reference, current = skewed(7, 50), skewed(8, 400) * 1.5
edges = np.quantile(reference, np.arange(1, 10) / 10, method="inverted_cdf")
p, q = (np.bincount(np.searchsorted(edges, each), minlength=10) / len(each) for each in (current, reference))

figures = {
    "versions": f"numpy {np.__version__}, scipy {scipy.__version__}",
    "values": {
        "SUM(x, >0)": x.sum(),
        "MEAN(x, >0)": x.mean(),
        "MIN(x, >0)": x.min(),
        "MAX(x, >0)": x.max(),
        "STDDEV(x, >0)": x.std(ddof=1),
        "QUANTILE(x, 0.333, >0)": np.quantile(x, 0.333),
        "QUANTILE(x, 99.95%, >0)": np.quantile(x, 0.9995),
        'OUTLIER_RATE(x, method="MAD")': np.mean(
            np.abs(x - np.median(x)) > 3.5 * stats.median_abs_deviation(x, scale="normal")
        ),
        'OUTLIER_RATE(x, method="IQR")': np.mean((x < low - 1.5 * stats.iqr(x)) | (x > high + 1.5 * stats.iqr(x))),
        'OUTLIER_RATE(x, method="z-score")': np.mean(np.abs(stats.zscore(x)) > 3),
    },
    "quantiles": {str(share): np.quantile(many, share) for share in (0, 0.01, 0.5, 0.99, 1)},
    "sync": {"offsetMs": line.intercept, "skewPpm": line.slope * 1e6, "jitterMs": np.sqrt(np.mean(residuals**2))},
    "arrival": {
        "form1": form1.mean(),
        "form2": form2.mean(),
        "difference": difference.mean(),
        "p50": np.quantile(difference, 0.5),
        "p99": np.quantile(difference, 0.99),
    },
    "drift": {
        "PSI": stats.entropy(p, q) + stats.entropy(q, p),
        "KS": stats.ks_2samp(reference, current).statistic,
    },
}
pathlib.Path(__file__).with_suffix(".json").write_text(json.dumps(figures, indent=2) + "\n")
