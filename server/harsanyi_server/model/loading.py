"""From a file to a model that is ready to run: every rewrite is tried, checked, and dropped if it fails."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import onnx

from harsanyi.errors import ModelError
from harsanyi_server.model.batch_axis import with_free_batch
from harsanyi_server.model.batching import Batching, batching_for
from harsanyi_server.model.ensembles import TREE_OPS
from harsanyi_server.model.faults import refuse_known_faults
from harsanyi_server.model.files import ModelFile
from harsanyi_server.model.forest import Forest, read_forest
from harsanyi_server.model.graphs import Graph, all_tensors, attribute, model_nodes, pruned
from harsanyi_server.model.heads import Head, Link, find_heads
from harsanyi_server.model.lineage import trace
from harsanyi_server.model.masking import DeviceMasking, MaskedRun, Mix, mask_on_host, with_masking
from harsanyi_server.model.probes import agree, trial_rows, trial_shapes
from harsanyi_server.model.reference import Reference, take_reference
from harsanyi_server.model.runner import Runner
from harsanyi_server.model.runtime import CPU, CUDA, open_session
from harsanyi_server.model.shapes import skeleton
from harsanyi_server.model.signature import Shapes, Signature, Tensors, take_rows

MAX_SCORE = 1e100  # a larger one counts as infinite, since sums of its squares could overflow

_CPU_ONLY_OPS = {*TREE_OPS, "LinearClassifier", "LinearRegressor", "SVMClassifier", "SVMRegressor"}
_STEP_OPS = {
    *TREE_OPS,
    *("Binarizer", "Ceil", "Floor", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Round", "Sign"),
    *("ArgMax", "Equal", "QuantizeLinear", "DynamicQuantizeLinear"),
}


@dataclass(frozen=True)
class Model:
    signature: Signature
    sha256: str
    provider: str
    head: Head
    width: int  # margins for each row
    probabilities: bool  # without a link, the margins look like probabilities already
    run: Runner
    run_masked: MaskedRun
    batching: Callable[[Shapes], Batching]
    forest: Forest | None
    epsilon: float  # of the graph's coarsest float type
    smooth: bool  # free of thresholds, so that a difference quotient says something about slopes
    notes: tuple[str, ...]
    trial_rows: Tensors  # some that the model accepts


def load_model(
    file: ModelFile,
    signature: Signature,
    provider: str,
    output: str | None = None,
    examples: Tensors | None = None,
    device_masking: bool | None = None,
) -> Model:
    """`examples` are valid rows, if any are known. Masking runs in the graph on CUDA, or when asked."""
    refuse_known_faults(file.proto)
    graph = Graph(file.proto)
    heads = find_heads(graph, output)
    operators = {node.op_type for node in model_nodes(file.proto)}
    provider = CPU if operators & _CPU_ONLY_OPS else provider
    epsilon = _epsilon(file.proto, signature)

    @functools.cache
    def forest_of(head: Head, shapes: Shapes) -> Forest | None:
        if not operators.intersection(TREE_OPS) or signature.shapes is None:
            return None
        return read_forest(Graph(head.rewrite(file.proto)), head, trace(graph, signature, shapes))

    def trials() -> Iterator[Tensors]:
        for shapes in trial_shapes(signature, examples):
            forest = forest_of(heads[0], shapes)
            vocabularies = trace(graph, signature, shapes).vocabularies
            yield from trial_rows(
                signature, shapes, examples, vocabularies, forest.tested_values() if forest else {}
            )

    reference = take_reference(file, signature, heads[-1], trials(), epsilon)
    shapes = tuple(tensor.shape[1:] for tensor in reference.rows)
    head, proto, run = _fastest_confirmed(file, signature, provider, heads, reference, shapes)
    margins = run(reference.rows).astype(np.float64)
    forest = forest_of(head, shapes)
    forest = forest and _confirmed_forest(forest, file, signature, reference.rows, margins)
    run_masked: MaskedRun = functools.partial(mask_on_host, run)
    if provider == CUDA if device_masking is None else device_masking:
        run_masked = _confirmed_device_masking(proto, file, run, provider, reference) or run_masked
    batching = functools.lru_cache(maxsize=256)(
        functools.partial(batching_for, skeleton(proto), run, provider)
    )
    return Model(
        signature,
        file.sha256,
        provider,
        head,
        margins.shape[1],
        head.link is Link.IDENTITY and not head.logits and _are_probabilities(margins),
        run,
        run_masked,
        batching,
        forest,
        epsilon,
        not operators & _STEP_OPS,
        tuple(_notes(signature, head, run, forest, reference)),
        reference.rows,
    )


def _fastest_confirmed(
    file: ModelFile,
    signature: Signature,
    provider: str,
    heads: list[Head],
    reference: Reference,
    shapes: Shapes,
) -> tuple[Head, onnx.ModelProto, Runner]:
    can_free = signature.fixed_batch and not reference.mixing
    for head in heads:
        for free in (True, False) if can_free else (False,):
            with contextlib.suppress(ModelError):
                proto = head.rewrite(file.proto)
                proto, used = with_free_batch(proto, signature, shapes) if free else (proto, signature)
                session = open_session(proto, file.data_folder, provider)
                run = Runner(session, used, head.tensor, head.second_column, alone=bool(reference.mixing))
                if reference.confirms(run, head):
                    return head, proto, run
    raise ModelError(
        f"The model's scores on {provider} differ from those of its unmodified graph on the CPU."
    )


def _confirmed_forest(
    forest: Forest, file: ModelFile, signature: Signature, rows: Tensors, margins: np.ndarray
) -> Forest | None:
    if len(forest.ensemble.base) != margins.shape[1]:
        return None
    try:
        if [forest.tensor] != [entry.name for entry in signature.inputs]:
            session = open_session(pruned(file.proto, forest.tensor), file.data_folder, CPU)
            forest = replace(forest, preprocess=Runner(session, signature, forest.tensor))
        if forest.features(rows).shape[1] != len(forest.columns):
            return None
    except ModelError:
        return None
    # One random blend checks every margin. The runtime adds its leaves in float32.
    blend = np.random.default_rng(0).uniform(1, 2, margins.shape[1]) * np.resize([1, -1], margins.shape[1])
    margin = forest.margin(blend)
    error = np.abs(forest.predict(margin, rows) - margins @ blend).max()
    return forest if error <= 1e-5 * margin.magnitude and margin.magnitude < MAX_SCORE else None


def _confirmed_device_masking(
    proto: onnx.ModelProto, file: ModelFile, run: Runner, provider: str, reference: Reference
) -> MaskedRun | None:
    inputs = run.signature.inputs
    if run.alone or run.signature.fixed_batch or any(e.dtype == object or not e.batched for e in inputs):
        return None
    present, absent = (take_rows(reference.rows, slice(i, i + 1)) for i in (0, 1))
    mix = Mix(present, absent, tuple((np.arange(t.size) + i) % 5 - 1 for i, t in enumerate(present)))
    with contextlib.suppress(ModelError):
        session = open_session(with_masking(proto, run.signature), file.data_folder, provider)
        on_device = DeviceMasking(replace(run, session=session))
        if agree(mask_on_host(run, mix, 4, 2), on_device(mix, 4, 2), reference.tolerance):
            return on_device
    return None


def _epsilon(proto: onnx.ModelProto, signature: Signature) -> float:
    types = {tensor.data_type for tensor in all_tensors(proto)}
    types |= {onnx.helper.np_dtype_to_tensor_dtype(entry.dtype) for entry in signature.inputs}
    for node in model_nodes(proto):
        if node.op_type == "Cast":
            types.add(attribute(node, "to"))
        elif node.domain == "ai.onnx.ml" and node.op_type not in (
            "TreeEnsemble",
            "ZipMap",
            "ArrayFeatureExtractor",
        ):
            types.add(onnx.TensorProto.FLOAT)
    bits: dict[int, int] = {
        onnx.TensorProto.BFLOAT16: 7,
        onnx.TensorProto.FLOAT16: 10,
        onnx.TensorProto.FLOAT: 23,
    }
    return 2.0 ** -min(bits.get(kind, 52) for kind in types)


def _are_probabilities(margins: np.ndarray) -> bool:
    finite = margins[np.isfinite(margins).all(axis=1)]
    adds_up = margins.shape[1] == 1 or np.allclose(finite.sum(axis=1), 1, atol=1e-2)
    return bool(adds_up and finite.min() >= -1e-6 and finite.max() <= 1 + 1e-5)


def _notes(
    signature: Signature, head: Head, run: Runner, forest: Forest | None, reference: Reference
) -> Iterator[str]:
    if head.link is not Link.IDENTITY:
        yield f"Scores are read before the final {head.link.value}."
    if forest:
        yield f"Dividends can be read off its {len(forest.ensemble.roots)} trees."
    if reference.mixing:
        yield f"Rows run one at a time, because {reference.mixing}."
    elif run.signature.fixed_batch:
        yield f"Rows run {signature.fixed_batch} at a time, as exported. An open batch axis would be faster."
    elif signature.fixed_batch:
        yield f"The batch size of {signature.fixed_batch}, fixed at export, has been freed."
