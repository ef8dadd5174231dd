"""Benchmarks. Each prints Markdown tables whose ratios come from one run. See docs/performance.md."""

import os
import warnings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
warnings.simplefilter("ignore")
