"""Timing several contenders fairly, and printing tables."""

import statistics
import time

# onnxruntime's idle threads spin for about 45 ms, which would slow whatever is timed next.
_SETTLE_SECONDS = 0.08


def race(contenders, rows, seconds=0.25, rounds=5):
    """The median milliseconds of each `contender(row)`. They take turns, so that drift hits all alike."""
    samples = {name: [] for name in contenders}
    for contender in contenders.values():
        contender(rows[-1])
    for _ in range(rounds):
        for name, contender in contenders.items():
            time.sleep(_SETTLE_SECONDS)
            deadline = time.perf_counter() + seconds
            while True:
                row = rows[len(samples[name]) % len(rows)]
                start = time.perf_counter()
                contender(row)
                end = time.perf_counter()
                samples[name].append(1000 * (end - start))
                if end > deadline:
                    break
    return {name: statistics.median(times) for name, times in samples.items()}


def figure(number):
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def table(title, header, rows):
    """Print each row as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = [figure(cell) if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
