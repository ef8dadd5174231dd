"""DistilBERT and ResNet-50 from Hugging Face, with default settings. Downloads both."""

import numpy as np
from sklearn.datasets import load_sample_image

import harsanyi
from benchmarks import sentences
from benchmarks.sampling import graph_scores, split_time
from benchmarks.timing import table
from examples.export_pretrained import export

SHORT = "the movie is not bad at all"
REVIEW = (
    "the first hour drags and the jokes rarely land but the two leads are so warm together that by the "
    "final scene i had forgiven almost everything and left the cinema happier than i have been in a long while"
)
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def run(arguments):
    bert = export("distilbert/distilbert-base-uncased-finetuned-sst-2-english", arguments.folder / "sst2")
    resnet = harsanyi.load(
        export("microsoft/resnet-50", arguments.folder / "resnet", images=True), device=arguments.device
    )
    short, review = sentences.cases(bert, [SHORT, REVIEW], "[MASK]")
    pixels = ((load_sample_image("flower.jpg")[40:376, 150:486] / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)
    kept = np.arange(224) * 3 // 2
    rows = (
        ("DistilBERT, 7 words", short.model, SHORT, {}, None),
        (f"DistilBERT, {review.players} words", review.model, REVIEW, {}, review.game),
        ("ResNet-50, 3×3 grid", resnet, pixels[:, kept][:, :, kept], {"grid": (3, 3), "baseline": 0}, None),
    )
    header = [
        "case",
        "target",
        "route",
        "rows",
        "s",
        "inside onnxruntime",
        "fidelity",
        "on 2,048 fresh",
        "strongest pattern",
    ]
    short.model.explain("a first call loads the kernels")
    table("Pretrained models", header, (_measure(*row) for row in rows))


def _measure(name, model, row, options, game):
    with split_time() as seconds:
        e = model.explain(row, **options)
    fresh, total, top = "", sum(seconds.values()), e.patterns[0]
    if game:
        masks = np.random.default_rng(1).random((2048, len(e.players))) < 0.5
        values = game(masks)
        fresh = f"{1 - np.mean((values - graph_scores(e, masks)) ** 2) / values.var():.3f}"
    fidelity = f"{e.fidelity:.3f}" + (f" ± {e.fidelity_error:.3f}" if e.fidelity_error else "")
    strongest = f" {top.kind} ".join(top.names) + f" {top.weight:+.1f}"
    return [
        name,
        e.target,
        e.method,
        e.evaluations,
        total,
        f"{seconds['inside'] / total:.1%}",
        fidelity,
        fresh,
        strongest,
    ]
