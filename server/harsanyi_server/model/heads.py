"""Finding the output to explain, and the margins behind its final activation.

A float32 sigmoid is exactly 0 or 1 from about ±16, so log-odds must come from before it.
"""

import enum
from dataclasses import dataclass, replace

import numpy as np
import onnx

from harsanyi.errors import ModelError, SettingsError
from harsanyi.wire.names import choices, quoted
from harsanyi_server.model.graphs import FLOAT_TYPES, Graph, attribute, pruned

Label = int | str

_TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
_CLASSIFIERS = ("TreeEnsembleClassifier", "LinearClassifier", "SVMClassifier")
_CUTTABLE = ("TreeEnsembleClassifier", "LinearClassifier", "TreeEnsembleRegressor", "TreeEnsemble")


class Link(enum.Enum):
    """What turns the margins into the model's output."""

    IDENTITY = "identity"
    SIGMOID = "sigmoid"
    SOFTMAX = "softmax"
    LOG_SOFTMAX = "log-softmax"
    EXP = "exponential"


@dataclass(frozen=True)
class Head:
    output: str  # the graph output that is explained
    tensor: str  # where the margins are read
    labels: tuple[Label, ...] = ()
    link: Link = Link.IDENTITY
    factor: float = 1.0  # multiplies the exponential
    second_column: bool = False  # the tensor holds one margin m, as [−m, m] or [1 − m, m]
    from_node: bool = False  # the link is the post_transform of the tensor's own node
    logits: bool = False  # the graph says so, although it applies no link
    swapped: bool = False  # each of two columns holds the other class's score

    def rewrite(self, proto: onnx.ModelProto) -> onnx.ModelProto:
        """A copy of the model that gives the margins and nothing else."""
        cut = pruned(proto, self.tensor)
        if self.from_node:
            attributes = Graph(cut).producers[self.tensor].attribute
            attributes.remove(next(entry for entry in attributes if entry.name == "post_transform"))
        return cut

    def restore(self, margins: np.ndarray, columns: int) -> np.ndarray:
        """The model's own output of so many columns, for checking a rewrite."""
        with np.errstate(all="ignore"):
            if self.link is Link.SIGMOID:
                both = np.hstack([-margins, margins]) if margins.shape[1] < columns else margins
                return sigmoid(both)
            if self.link is Link.EXP:
                return self.factor * np.exp(margins)  # type: ignore[no-any-return]
            if self.link is Link.IDENTITY:
                return margins
            logs = margins - np.logaddexp.reduce(margins, axis=1, keepdims=True)
            return np.exp(logs) if self.link is Link.SOFTMAX else logs  # type: ignore[no-any-return]


def sigmoid(margins: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-margins))  # type: ignore[no-any-return]


def post_transform(node: onnx.NodeProto) -> str:
    value = attribute(node, "post_transform", "NONE")
    return str(_TRANSFORMS[value] if value in range(len(_TRANSFORMS)) else value)


def class_labels(node: onnx.NodeProto) -> tuple[Label, ...]:
    names = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")
    return tuple(label for name in names for label in attribute(node, name, ()))


def has_one_score(node: onnx.NodeProto) -> bool:
    """A binary classifier that computes one score and derives both columns from it."""
    if len(class_labels(node)) != 2:
        return False
    if node.op_type == "TreeEnsembleClassifier":
        return not any(attribute(node, "class_ids", ()))
    return node.op_type == "LinearClassifier" and len(attribute(node, "intercepts", ())) == 1


def find_heads(graph: Graph, wanted: str | None) -> list[Head]:
    """The head cut before its link, if it has one, and then the head as the model gives it."""
    output = _choose_output(graph, wanted)
    tensor, node = output, graph.producers.get(output)
    while node is not None and node.op_type == "Identity":
        node = graph.producers.get(node.input[0])
    if node is not None and node.op_type == "ZipMap":
        tensor, labels = node.input[0], class_labels(node)
    else:
        labels = _find_labels(graph, tensor)
    source = _source(graph, tensor)
    plain = Head(output, tensor, labels, logits="logit" in output.casefold() or _is_softmax_booster(source))
    plain = replace(plain, swapped=_is_binary_svm(source))
    cut = _cut(graph, plain, source) if source is not None else None
    return [cut, plain] if cut else [plain]


def _choose_output(graph: Graph, wanted: str | None) -> str:
    outputs = graph.proto.graph.output
    names = [value.name for value in outputs]
    if wanted is not None:
        if wanted not in names:
            raise SettingsError(f"The model has no output {quoted(wanted)}. {choices(wanted, names)}")
        return wanted

    def rank(value: onnx.ValueInfoProto) -> tuple[bool, bool]:
        scores = value.type.HasField("sequence_type") or value.type.tensor_type.elem_type in FLOAT_TYPES
        return not scores, not any(word in value.name.casefold() for word in ("logit", "prob"))

    best = min(outputs, key=rank)
    if best.type.tensor_type.elem_type == onnx.TensorProto.STRING:
        raise ModelError("The model gives only labels. Export it with its scores or probabilities.")
    return str(best.name)


def _find_labels(graph: Graph, tensor: str) -> tuple[Label, ...]:
    """The labels of the classifier behind a tensor, or those that an ArgMax elsewhere picks from."""
    found, seen, pending = set(), set(), [tensor]
    while pending:
        node = graph.producers.get(name := pending.pop())
        if node is not None and name not in seen:
            seen.add(name)
            if node.op_type in _CLASSIFIERS:
                found.add(class_labels(node))
            else:
                pending += node.input
    for node in graph.proto.graph.node:
        if node.op_type == "ArrayFeatureExtractor" and _op(graph.producers.get(node.input[1])) == "ArgMax":
            classes = graph.constant(node.input[0])
            if classes is not None and classes.dtype.kind in "iO":
                return tuple(classes.ravel().tolist())
    return found.pop() if len(found) == 1 else ()


def _op(node: onnx.NodeProto | None) -> str:
    return "" if node is None else str(node.op_type)


def _source(graph: Graph, tensor: str) -> onnx.NodeProto | None:
    """The last node that changes a tensor's numbers."""
    node = graph.producers.get(tensor)
    for _ in graph.producers:
        if node is None:
            break
        operand = graph.scalar_operand(node) if node.op_type == "Mul" else None
        if operand and operand[1] == 1:
            node = graph.producers.get(operand[0])
        elif graph.passes_through(node):
            node = graph.producers.get(node.input[0])
        else:
            break
    return node


def _is_softmax_booster(node: onnx.NodeProto | None) -> bool:
    """XGBoost's multi:softmax puts logits in an output named "probabilities"."""
    if node is None or node.op_type != "TreeEnsembleClassifier" or post_transform(node) != "NONE":
        return False
    return len(class_labels(node)) > 2 and min(attribute(node, "class_weights", [0])) < 0


def _is_binary_svm(node: onnx.NodeProto | None) -> bool:
    """Without probabilities, the runtime gives libsvm's score, which is positive for the first class."""
    if node is None or node.op_type != "SVMClassifier" or attribute(node, "prob_a"):
        return False
    return len(attribute(node, "vectors_per_class", ())) == 2


def _cut(graph: Graph, head: Head, node: onnx.NodeProto) -> Head | None:
    links = {
        "Sigmoid": Link.SIGMOID,
        "Softmax": Link.SOFTMAX,
        "LogSoftmax": Link.LOG_SOFTMAX,
        "Exp": Link.EXP,
    }
    if node.op_type in links:
        return replace(head, tensor=node.input[0], link=links[node.op_type])
    if node.op_type in _CUTTABLE and post_transform(node) in ("LOGISTIC", "SOFTMAX"):
        link = Link.SIGMOID if post_transform(node) == "LOGISTIC" else Link.SOFTMAX
        return replace(
            head, tensor=node.output[-1], link=link, second_column=has_one_score(node), from_node=True
        )
    # Each guess below is checked against the runtime before it is used.
    if node.op_type == "Mul" and (operand := graph.scalar_operand(node)) and operand[1] > 0:
        inner = _source(graph, operand[0])
        if inner is not None and inner.op_type == "Exp":
            return replace(head, tensor=inner.input[0], link=Link.EXP, factor=operand[1])
    if node.op_type == "Concat" and len(node.input) == 2:  # [1 − p, p]
        inner = _source(graph, node.input[1])
        if inner is not None and inner.op_type == "Sigmoid":
            return _cut(graph, head, inner)
    if node.op_type == "Normalizer" and (inner := _source(graph, node.input[0])) is not None:
        return _cut(graph, head, inner)
    return None
