import json

import pytest
import tokenizers

import harsanyi
from support import texts

TEXT = "The film is not  bad. Mr. Unbelievable don't, 😀 good!"


def weights(e):
    return {pattern.names: pattern.weight for pattern in e.patterns}


def test_players_are_whole_words_with_their_offsets(model):
    e = model("reviews").explain(TEXT, max_evaluations=2**14, fidelity=1)
    assert e.players == [
        "The",
        "film",
        "is",
        "not",
        "bad",
        ".",
        "Mr",
        ".",
        "Unbelievable",
        "don't",
        ",",
        "😀",
        "good",
        "!",
    ]
    assert [TEXT[start:end] for start, end in e.spans] == e.players
    assert weights(e) == {("not", "bad"): 8, ("bad",): -3, ("good",): 2, ("Unbelievable",): 0.75}
    assert (e.target, e.scale, e.base_value, e.input, e.baseline) == ("POS", "log_odds", 0, TEXT, "[MASK]")
    assert "not & bad" in str(e)
    assert model("reviews").explain(e.input, **e.settings).message == e.message
    with pytest.raises(harsanyi.InputError, match="Several players"):
        e.predict(".")


def test_a_long_text_is_sampled_within_the_default_budget(model):
    text = "the film is " * 13 + "not bad"
    assert model("reviews").cost(text) == ("sample", 4096, False, 41)
    e = model("reviews").explain(text, fidelity=1)
    assert weights(e) == pytest.approx({("not", "bad"): 8, ("bad",): -3})


@pytest.mark.parametrize(
    ("options", "expected", "base"),
    [
        (
            {"split": "sentences"},
            {("The film is not  bad.",): 5, ("Mr. Unbelievable don't, 😀 good!",): 2.75},
            0,
        ),
        ({"spans": [(12, 15), (17, 21)]}, {("not", "bad."): 8, ("bad.",): -3}, 2.75),
        ({"fixed_spans": [(0, 15), (21, 52)]}, {("bad",): 5}, 2.75),
        ({"spans": [(26, 38)], "baseline": "[PAD]"}, {("Unbelievable",): 0.375}, 7.375),
    ],
)
def test_the_user_chooses_players_and_baseline(model, options, expected, base):
    e = model("reviews").explain(TEXT, **options)
    assert (weights(e), e.base_value) == (expected, base)


def test_special_tokens_in_the_text_stay(model):
    assert model("reviews").explain("good [SEP] bad").players == ["good", "bad"]


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("", {}, harsanyi.InputError, "empty"),
        (" \n", {}, harsanyi.InputError, "empty"),
        ("good " * 63, {}, harsanyi.LimitError, "65 tokens, and the model takes 64"),
        ("x" * 200_000, {}, harsanyi.LimitError, "200,000 characters"),
        ("bad \ud800", {}, harsanyi.InputError, "not valid Unicode"),
        ("good", {"baseline": "[NONE]"}, harsanyi.SettingsError, "not one of the tokenizer's tokens"),
        ("good", {"spans": [(0, 9)]}, harsanyi.InputError, "past the text's 4"),
        ("good", {"spans": [(0, 2), (2, 4)]}, harsanyi.InputError, "two spans"),
        ("good", {"spans": [1, 2, 3]}, harsanyi.SettingsError, "pairs of a start"),
        ("good", {"grid": 2}, harsanyi.SettingsError, "no columns or patches"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_texts_are_named(model, text, options, error, message):
    with pytest.raises(error, match=message):
        model("reviews").explain(text, **options)


def test_a_model_without_a_tokenizer_says_so(model):
    with pytest.raises(harsanyi.InputError, match=r"tokenizer\.json"):
        model("shop").explain("good")


def test_many_texts_stream_past_a_bad_one(model):
    good, empty, bad = model("reviews").explain_many(["good", "", "bad"])
    assert (good.value, type(empty), bad.value) == (2, harsanyi.InputError, -3)


def test_a_length_fixed_at_export_is_padded(tmp_path):
    fixed = harsanyi.load(texts.text_model(tmp_path, length=8))
    e = fixed.explain("not bad")
    assert (weights(e), e.value) == ({("not", "bad"): 8, ("bad",): -3}, 5)
    with pytest.raises(harsanyi.LimitError, match="the model takes 8"):
        fixed.explain("good " * 7)


def test_byte_level_pieces_and_spaces_join_their_words(tmp_path):
    path = texts.text_model(tmp_path)
    pieces = ["<mask>", "Ġ", "a", "b", "Ã", "©", ","]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    e = harsanyi.load(path).explain("ab éa, b")
    assert (e.players, e.baseline, e.base_value) == (["ab", "éa", ",", "b"], "<mask>", 9 * 0.125)


def test_the_cli_takes_a_text_or_a_file_of_them(repository, address, tmp_path, run_cli):
    path = repository / "reviews" / "model.onnx"
    (tmp_path / "a.txt").write_text("good\n\nnot bad, is it\n")
    (tmp_path / "a.csv").write_text('id,Text\n1,good\n2,"not bad, is it"\n')
    direct = run_cli("explain", path, "not bad, is it")
    assert run_cli("explain", path, tmp_path / "a.txt", "--row", 1) == direct
    assert run_cli("explain", path, tmp_path / "a.csv", "--row", 1) == direct
    run_cli(
        "explain",
        "reviews",
        "not bad",
        "--server",
        address,
        "--spans",
        "0:3",
        "--output",
        tmp_path / "e.json",
    )
    assert json.loads((tmp_path / "e.json").read_text())["spans"] == [[0, 3]]
    assert "holds" in run_cli("verify", tmp_path / "e.json", path)
    assert "Similarity 1.000" in run_cli("compare", path, path, "the bad the not")
