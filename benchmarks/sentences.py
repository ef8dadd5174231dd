"""The sampling benchmarks on SST-2 sentences, with the paper's LSTM and CNN."""

import numpy as np
import onnxruntime
import tokenizers

import harsanyi
from benchmarks import sampling
from benchmarks.paper import text

SENTENCES = 10


def run(arguments):
    dev = text.read_sentences(arguments.data, "sst2", "dev")["sentence"]
    # Only words of letters, so that the peers' players, the words between spaces, are also ours.
    plain = [" ".join(word for word in sentence.split() if word.isalpha()) for sentence in dev]
    paths = {name: text.text_model(arguments.data, "sst2", name)[0] for name in text.NETWORKS}

    def groups(least, most):
        chosen = [sentence for sentence in plain if least <= len(sentence.split()) <= most][:SENTENCES]
        return {
            f"{name}, {least} to {most} words": cases(path, chosen, "<pad>") for name, path in paths.items()
        }

    sampling.graphs(groups(20, 40))
    sampling.shapley_values(groups(14, 15), budget=1024)


def cases(path, sentences, mask):
    model, session = harsanyi.load(path), onnxruntime.InferenceSession(path)
    tokenizer = tokenizers.Tokenizer.from_file(str(path.with_name("tokenizer.json")))
    tokenizer.no_padding()

    def case(sentence):
        encoding = tokenizer.encode(sentence)
        words = [-1 if word is None else word for word in encoding.word_ids]

        def scores(masks):
            ids = np.where(
                np.pad(masks, ((0, 0), (0, 1)), constant_values=True)[:, words],
                encoding.ids,
                tokenizer.token_to_id(mask),
            )
            feed = {
                entry.name: ids if entry.name == "input_ids" else np.ones_like(ids)
                for entry in session.get_inputs()
            }
            return np.diff(session.run(None, feed)[0].astype(float))[:, 0]

        def game(masks):
            return np.concatenate([scores(masks[start : start + 128]) for start in range(0, len(masks), 128)])

        return sampling.Case(model, sentence, max(words) + 1, game)

    return list(map(case, sentences))
