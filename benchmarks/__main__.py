"""python -m benchmarks [NAME ...] [--data FOLDER]"""

import argparse
import importlib
import os
import platform
import tempfile
from importlib import metadata
from pathlib import Path

SYNTHETIC = ["networks", "kernels", "service", "trees", "indices", "sampling", "interfaces", "startup"]
ON_DATA = ["faithfulness", "baselines", "sentences", "census"]
SLOW = ["paper", "pretrained", "load", "batch"]  # only when named

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SYNTHETIC + ON_DATA + SLOW))
parser.add_argument("--data", type=Path, help="the paper's datasets; see docs/paper.md")
parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda"))
arguments = parser.parse_args()
names = arguments.names or SYNTHETIC + (ON_DATA if arguments.data else [])
if unknown := set(names) - {*SYNTHETIC, *ON_DATA, *SLOW}:
    parser.error(f"no such benchmark: {', '.join(unknown)}")
if set(names) & {*ON_DATA, "paper", "batch"} and not arguments.data:
    parser.error("these benchmarks need --data")

versions = {d.name: d.version for d in metadata.distributions()}
shown = ("onnxruntime", "onnxruntime-gpu", "numba", "shap", "shapiq")
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
print(", ".join(f"{name} {versions[name]}" for name in shown if name in versions))
for name in names:
    with tempfile.TemporaryDirectory() as folder:
        arguments.folder = Path(folder)
        importlib.import_module(f"benchmarks.{name}").run(arguments)
