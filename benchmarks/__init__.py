"""Benchmarks. Each prints Markdown tables whose ratios come from one run. See docs/performance.md."""

import os
import warnings

os.environ.update(ORT_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")
warnings.simplefilter("ignore")
