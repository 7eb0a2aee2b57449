"""How often the 95% intervals hold the true mean, in simulation."""

from collections.abc import Callable
from random import Random
from statistics import fmean, stdev

from scipy import stats

from benchmarks.harness import target
from teamgap.analysis.statistics import difference_interval, mean_interval, sequential_interval

DRAWS, LOOKS = 4000, range(4, 101, 4)
SHAPES: dict[str, tuple[Callable[[Random], float], float]] = {
    "uniform": (lambda rng: rng.random(), 0.5),
    "piled at both ends": (lambda rng: rng.betavariate(0.2, 0.2), 0.5),
    "0/1 with mean 0.9": (lambda rng: float(rng.random() < 0.9), 0.9),
}


def main() -> None:
    rng, rates = Random(0), []
    print("| scores | instances | mean | paired difference | t interval |\n|---|---|---|---|---|")
    for name, (draw, mean) in SHAPES.items():
        for n in (5, 20, 100):
            samples = [[draw(rng) for _ in range(n)] for _ in range(DRAWS)]
            means = fmean(each.low <= mean <= each.high for each in map(mean_interval, samples))
            paired = (difference_interval([value - draw(rng) for value in sample]) for sample in samples)
            differences = fmean(each.low <= 0 <= each.high for each in paired)
            reach = stats.t.ppf(0.975, n - 1) / n**0.5
            student = fmean(abs(fmean(sample) - mean) <= reach * stdev(sample) for sample in samples)
            print(f"| {name} | {n} | {means:.1%} | {differences:.1%} | {student:.1%} |", flush=True)
            rates += [means, differences]
    target("lowest coverage", min(rates), at_least=0.93)
    for name, (draw, _) in SHAPES.items():
        paths = [[draw(rng) - draw(rng) for _ in range(LOOKS[-1])] for _ in range(DRAWS // 10)]
        held = fmean(all(i.low <= 0 <= i.high for i in (sequential_interval(p[:n]) for n in LOOKS)) for p in paths)
        target(f"{name}: a diagnosis's interval holds at all {len(LOOKS)} looks", held, at_least=0.93)
