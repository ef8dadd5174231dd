"""The paper's LSTM and CNN on SST-2 and CoLA, with word vectors learned from scratch."""

import collections
import csv
import functools
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tokenizers
import torch
from torch import nn

import harsanyi
from benchmarks.timing import table

WIDTH, EPOCHS, BATCH, WORD_DROPOUT = 100, 6, 32, 0.1
PAD, UNKNOWN = 0, 1
CLASSES = {"sst2": ["negative", "positive"], "cola": ["unacceptable", "acceptable"]}
DRAWN = {"sst2": "it is never dull but not great", "cola": "the dog the bone ate slowly has"}
PICTURES = Path("build") / "paper"
_KEPT = tempfile.TemporaryDirectory()


class Lstm(nn.Module):
    def __init__(self, words):
        super().__init__()
        self.vectors, self.last = nn.Embedding(words, WIDTH, PAD), nn.Linear(WIDTH, 2)
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2, batch_first=True)

    def forward(self, ids):
        return self.last(self.lstm(nn.functional.dropout(self.vectors(ids), 0.3, self.training))[0][:, -1])


class Cnn(nn.Module):
    def __init__(self, words):
        super().__init__()
        self.vectors, self.last = nn.Embedding(words, WIDTH, PAD), nn.Linear(3 * WIDTH, 2)
        self.filters = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, size, padding=size - 1) for size in (3, 4, 5))

    def forward(self, ids):
        vectors = self.vectors(ids).transpose(1, 2)
        found = torch.cat([layer(vectors).relu().amax(2) for layer in self.filters], 1)
        return self.last(nn.functional.dropout(found, 0.5, self.training))


NETWORKS = {"LSTM": Lstm, "CNN": Cnn}


def read_sentences(folder, name, part):
    return pd.read_csv(folder / f"{name}_{part}.tsv", sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)


def word_tokenizer(sentences):
    counts = collections.Counter(
        word
        for s in sentences
        for word, _ in tokenizers.pre_tokenizers.Whitespace().pre_tokenize_str(s.lower())
    )
    words = ["<pad>", "<unk>", *(word for word, count in counts.items() if count > 1)]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({w: i for i, w in enumerate(words)}, "<unk>")
    )
    tokenizer.normalizer = tokenizers.normalizers.Lowercase()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return tokenizer


def _batches(tokenizer, frame):
    """Sentences of one length go together, so that none needs padding."""
    ids = [tokenizer.encode(sentence).ids for sentence in frame["sentence"]]
    for rows in frame.groupby([len(line) for line in ids]).indices.values():
        for part in np.array_split(np.random.permutation(rows), -(-len(rows) // BATCH)):
            yield torch.tensor([ids[row] for row in part]), torch.tensor(frame["label"].to_numpy()[part])


@functools.cache
def text_model(data, name, architecture):
    """The path of a trained export, and its accuracy on the dev set."""
    torch.manual_seed(0)
    np.random.seed(0)
    train = read_sentences(data, name, "train")
    tokenizer = word_tokenizer(train["sentence"])
    network = NETWORKS[architecture](tokenizer.get_vocab_size())
    network.vectors.weight.data *= 0.1
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-3)
    for _ in range(EPOCHS):
        batches = list(_batches(tokenizer, train))
        for index in np.random.permutation(len(batches)):
            ids, labels = batches[index]
            optimiser.zero_grad()
            nn.functional.cross_entropy(
                network(ids * (torch.rand(ids.shape) > WORD_DROPOUT)), labels
            ).backward()
            optimiser.step()
    network.eval()
    right = torch.cat(
        [network(ids).argmax(1) == y for ids, y in _batches(tokenizer, read_sentences(data, name, "dev"))]
    )
    folder = Path(_KEPT.name) / f"{name}-{architecture}"
    folder.mkdir()
    return export(
        network, tokenizer, CLASSES[name], folder / f"{folder.name}.onnx"
    ), right.float().mean().item()


def export(network, tokenizer, classes, path):
    tokenizer.save(str(path.with_name("tokenizer.json")))
    path.with_name("config.json").write_text(json.dumps({"id2label": dict(enumerate(classes))}))
    names = {"input_names": ["input_ids"], "output_names": ["logits"]}
    axes = {"input_ids": {0: "batch", 1: "tokens"}, "logits": {0: "batch"}}
    # The newer exporter fixes an LSTM's length.
    torch.onnx.export(network, (torch.ones(2, 5, dtype=int),), path, dynamo=False, dynamic_axes=axes, **names)
    return path


def table_4(arguments):
    def measure(name, architecture):
        path, accuracy = text_model(arguments.data, name, architecture)
        model, dev = harsanyi.load(path), read_sentences(arguments.data, name, "dev")
        cases = [
            case for case in zip(dev["sentence"], dev["label"], strict=True) if model.cost(case[0]).exact
        ][:100]
        fidelities = [
            [model.explain(text, target=label, selection=s).fidelity for text, label in cases]
            for s in ("faithful", "fit")
        ]
        model.explain(DRAWN[name], max_patterns=10).save(PICTURES / f"{path.stem.lower()}.svg")
        return [name, architecture, f"{accuracy:.1%}", *(f"{x:.3f}" for x in np.median(fidelities, axis=1))]

    PICTURES.mkdir(parents=True, exist_ok=True)
    header = ["dataset", "model", "accuracy", "median fidelity, faithful", "fit"]
    rows = (measure(name, architecture) for name in CLASSES for architecture in NETWORKS)
    table("Table 4, and 20 patterns on 100 dev sentences of up to 12 words", header, rows)
