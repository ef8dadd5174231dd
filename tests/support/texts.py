"""A tiny text classifier in a folder, as Hugging Face exports one."""

import json

import numpy as np
import onnx
import tokenizers
from tokenizers import normalizers, pre_tokenizers, processors

from support.models import node, save

WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] the film is not bad good un ##believ ##able . ! don ' t mr".split()  # noqa: SIM905
# Each token adds its number. "not" with "bad" adds 8, and masking [CLS] or [SEP] would cost 100.
SCORES = {"bad": -3, "good": 2, "##believ": 0.5, "##able": 0.25, "[CLS]": 100, "[SEP]": -100, "[PAD]": 0.125}


def text_model(folder, length="tokens"):
    def column(values):
        return np.array([values.get(word, 0) for word in WORDS], np.float32)

    nodes = [node("Cast", ["attention_mask"], ["seen"], to=onnx.TensorProto.FLOAT)]
    for name, reduce in (("scores", "ReduceSum"), ("is_not", "ReduceMax"), ("is_bad", "ReduceMax")):
        nodes += [
            node("Gather", [name, "input_ids"], [f"{name}_each"]),
            node("Mul", [f"{name}_each", "seen"], [f"{name}_seen"]),
            node(reduce, [f"{name}_seen", "axes"], [f"{name}_all"]),
        ]
    nodes += [
        node("Mul", ["is_not_all", "is_bad_all"], ["both"]),
        node("Add", ["both", "scores_all"], ["margin"]),
        node("Mul", ["margin", "sides"], ["logits"]),
    ]
    constants = {"scores": column(SCORES), "is_not": column({"not": 8}), "is_bad": column({"bad": 1})}
    constants |= {"axes": [1], "sides": np.float32([0, 1])}
    inputs = dict.fromkeys(("input_ids", "attention_mask"), (np.int64, [None, length]))
    path = save(folder / "model.onnx", nodes, inputs, constants, outputs=("logits",))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece({w: i for i, w in enumerate(WORDS)}))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(WORDS[:5])
    tokenizer.enable_truncation(5)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(
        json.dumps({"id2label": {1: "POS", 0: "NEG"}, "max_position_embeddings": 64})
    )
    return path
