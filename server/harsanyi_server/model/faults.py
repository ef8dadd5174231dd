"""Graphs that onnxruntime runs without an error, but not as the file says."""

import numpy as np
import onnx

from harsanyi.errors import ModelError
from harsanyi_server.model.ensembles import TREE_OPS, has_cycle
from harsanyi_server.model.graphs import attribute, model_nodes
from harsanyi_server.model.heads import class_labels, has_one_score, post_transform


def refuse_known_faults(proto: onnx.ModelProto) -> None:
    for node in model_nodes(proto):
        if node.domain != "ai.onnx.ml":
            continue
        if node.op_type in TREE_OPS and has_cycle(node):
            raise ModelError(
                "A tree of the model leads in a circle, so onnxruntime would never finish. It is damaged."
            )
        bases = attribute(node, "base_values", attribute(node, "base_values_as_tensor", ()))
        if node.op_type == "TreeEnsembleClassifier" and len(class_labels(node)) == np.size(bases) == 2:
            raise ModelError(
                "onnxruntime mixes up the classes of a tree classifier with two classes and two base values, "
                "so its scores contradict the file. Train with XGBoost's binary:logistic or CatBoost's "
                "boost_from_average=False, and export again."
            )
        transform = post_transform(node)
        if transform in _ignored_transforms(node):
            raise ModelError(
                f"onnxruntime ignores post_transform={transform} on a {node.op_type} with one score, so its "
                "scores contradict the file. Export with post_transform=NONE and a Sigmoid node after it."
            )


def _ignored_transforms(node: onnx.NodeProto) -> tuple[str, ...]:
    softmaxes = ("SOFTMAX", "SOFTMAX_ZERO")
    if node.op_type in ("TreeEnsemble", "TreeEnsembleRegressor", "LinearRegressor"):
        return (
            ("LOGISTIC", *softmaxes)
            if attribute(node, "n_targets", attribute(node, "targets", 1)) == 1
            else ()
        )
    return softmaxes if has_one_score(node) else ()
