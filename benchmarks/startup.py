"""The time of a whole process, with cached kernels."""

import subprocess
import sys
from pathlib import Path

from benchmarks.timing import race, table

EXAMPLE = Path(__file__).parents[1] / "examples" / "diabetes"
MODEL, ROWS = str(EXAMPLE / "model.onnx"), str(EXAMPLE / "patients.csv")
SHAP_SCRIPT = f"""
import numpy as np, onnxruntime, shap
session = onnxruntime.InferenceSession({MODEL!r})
rows = np.loadtxt({ROWS!r}, np.float32, delimiter=",", skiprows=1)
feed = lambda x: {{session.get_inputs()[0].name: x.astype(np.float32)}}
predict = lambda x: np.array([scores["fast"] for scores in session.run(None, feed(x))[-1]])
print(shap.explainers.Exact(predict, np.median(rows, 0)[None])(rows[:1]).values)
"""
PROGRAMS = {
    "python -c pass": ["-c", "pass"],
    "import harsanyi": ["-c", "import harsanyi"],
    "from harsanyi import Client": ["-c", "from harsanyi import Client"],
    "harsanyi explain on the example": ["-m", "harsanyi", "explain", MODEL, ROWS],
    "a script that does so with shap": ["-c", SHAP_SCRIPT],
}


def run(arguments):
    starts = {
        name: lambda _, words=words: subprocess.run([sys.executable, *words], check=True, capture_output=True)
        for name, words in PROGRAMS.items()
    }
    table("Start-up, ms for the whole process", ["program", "ms"], race(starts, [None], rounds=3).items())
