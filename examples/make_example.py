"""Train the bundled example: python examples/make_example.py (needs the `test` extra).

A small network predicts whether a patient's diabetes progresses more than the median within a year. The
data ships with scikit-learn and comes from Efron, Hastie, Johnstone and Tibshirani, "Least Angle
Regression", Annals of Statistics, 2004.
"""

import tempfile
from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harsanyi.cli import main

FOLDER = Path(__file__).with_name("diabetes")
COLUMNS = [
    "age",
    "sex",
    "bmi",
    "pressure",
    "cholesterol",
    "ldl",
    "hdl",
    "hdl_ratio",
    "triglycerides",
    "glucose",
]

patients, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
patients.columns = COLUMNS
labels = np.where(progression > progression.median(), "fast", "slow")
train, test, train_labels, test_labels = train_test_split(patients, labels, random_state=0)
network = MLPClassifier((32, 32), alpha=3, max_iter=2000, random_state=0)
pipeline = make_pipeline(StandardScaler(), network).fit(train.to_numpy(), train_labels)
print(f"Test accuracy {pipeline.score(test.to_numpy(), test_labels):.2f}")

model = to_onnx(pipeline, train.to_numpy(np.float32)[:1], name="diabetes")
(FOLDER / "model.onnx").write_bytes(model.SerializeToString())
test[6:26].to_csv(FOLDER / "patients.csv", index=False)
with tempfile.TemporaryDirectory() as scratch:
    reference = Path(scratch) / "train.csv"
    train.assign(score=pipeline.predict_proba(train.to_numpy())[:, 1]).to_csv(reference, index=False)
    flags = ["--reference", reference, "--check-scores", "score", "--target", "fast", "--force"]
    raise SystemExit(main(["init", *map(str, [FOLDER / "model.onnx", *flags])]))
