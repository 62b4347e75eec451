"""Text that is typed, or given to be scored, means what it would have meant in training."""

import json
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import markovtext
from markovtext import END, UNKNOWN

PROSE = "He went home. She was not there. The house was dark. Mr. Lee was late. It was late."
SENTENCES = ["He went home.", "Mr. Lee was not there.", "It was foggy."]
TOKENIZED = "the cat sat\nthe dog sat\na cat ran"


@pytest.fixture(scope="module", params=["word", "char"])
def prose(request):
    return markovtext.train(PROSE, order=2, unit=request.param)


@pytest.mark.parametrize("fragment", [False, True])
def test_a_document_scores_as_the_sum_of_its_sentences(prose, tmp_path, fragment):
    text = "He went\nhome. Mr. Lee was not there.\n\nIt was foggy.\n"
    apart = [prose.score(sentence, fragment=fragment) for sentence in SENTENCES]
    whole = prose.score(text, fragment=fragment)
    assert whole.tokens == list(chain.from_iterable(score.tokens for score in apart))
    assert whole.log10 == approx(sum(score.log10 for score in apart))
    batch, empty = ["", text, " ", SENTENCES[0], ""], prose.score("", fragment=fragment).log10
    expected = [empty, whole.log10, empty, apart[0].log10, empty]
    assert prose.scores(batch, fragment=fragment).tolist() == approx(expected)
    assert [s.log10 for s in prose.score_each(batch, fragment=fragment)] == approx(expected)
    (tmp_path / "test.txt").write_text(text)
    assert prose.perplexity([text], fragment=fragment) == approx(whole.perplexity)
    assert prose.perplexity(tmp_path / "test.txt", fragment=fragment) == approx(whole.perplexity)


words = st.sampled_from(
    ["He", "went", "home.", "Mr.", "Lee", "no!", '"Go."', "\n", "\n\n", "犬。猫"]
)


@given(
    st.lists(st.lists(words, max_size=8).map(" ".join), min_size=1, max_size=4),
    st.sampled_from(["sentences", "lines", "none"]),
    st.sampled_from([{}, {"unit": "char"}, {"tokenizer": "whitespace"}]),
)
def test_typed_text_is_cut_as_training_cuts_it(texts, split, options):
    texts = [f"We went {text}" for text in texts]
    model = markovtext.train(texts, split=split, **options)
    corpus = model._parts.corpus
    trained = corpus.vocabulary.labels(corpus.tokens[1:])
    for scores in (model.score_each(texts), map(model.score, texts)):
        assert [token.token for score in scores for token in score.tokens] == trained


@pytest.mark.parametrize("fragment", [False, True])
@pytest.mark.parametrize("last", ["The", "The ", 'The "'])
def test_a_context_is_its_last_sentence(prose, last, fragment):
    assert prose.next(f"I went home. {last}", fragment=fragment) == prose.next(last)
    assert prose.probability("h", f"Go. {last}") == prose.probability("h", last)


def test_a_model_of_lines_cuts_lines_and_not_sentences():
    model = markovtext.train(TOKENIZED)
    assert [t.token for t in model.score("cat. The\ndog").tokens] == [
        *("cat", ".", "The", END, "dog", END)
    ]


def test_a_zero_is_named_in_its_own_sentence():
    model = markovtext.train(PROSE, order=1, smoothing="none")
    found = model.evaluate(["He went home.", "He went home. It was home."])
    assert found.first_zero == '"home" after "was"'


def test_a_test_file_is_cut_as_the_training_text_was(tmp_path):
    (tmp_path / "lines.txt").write_text("He went home\nShe was\nnot there\n")
    (tmp_path / "prose.txt").write_text(PROSE)
    by_line, by_sentence = (markovtext.load(tmp_path / name) for name in ("lines.txt", "prose.txt"))
    assert by_line.evaluate(tmp_path / "prose.txt").tokens == 23 + 1
    assert by_sentence.evaluate(tmp_path / "lines.txt").tokens == 7 + 1


def test_an_arpa_file_keeps_how_its_text_was_cut(prose, tmp_path):
    prose.save(tmp_path / "m.arpa")
    markovtext.load(tmp_path / "m.arpa").save(tmp_path / "m.markov")
    for name in ("m.arpa", "m.markov"):
        assert markovtext.load(tmp_path / name).score(PROSE).log10 == approx(
            prose.score(PROSE).log10
        )


def test_labels_start_each_sentence_afresh():
    labels = {"a": PROSE, "b": "It was dark. He was not home. Lee went there."}
    odds = [
        (shares := markovtext.classify(labels, text))["a"] / shares["b"]
        for text in ("He went home. It was late.", "He went home.", "It was late.")
    ]
    assert odds[0] == approx(odds[1] * odds[2])


@pytest.mark.parametrize("lowercase", [False, True])
def test_markers_are_the_start_the_end_and_the_unknown_word(lowercase):
    model = markovtext.train(TOKENIZED, tokenizer="whitespace", order=2, lowercase=lowercase)
    plain = model.score("the cat sat")
    marked = ["<s> the cat sat </s>", "<s> <s> the cat sat </s> </s>", ["the", "cat", "sat", END]]
    assert [model.score(text).tokens for text in marked] == [plain.tokens] * 3
    assert model.scores(marked[:2]).tolist() == approx([plain.log10] * 2)
    assert model.scores(marked).tolist() == approx([plain.log10] * 3)
    assert model.score("<s> the cat sat </s> <s> the cat sat </s>").log10 == approx(2 * plain.log10)
    assert model.score("<s> </s>").log10 == model.score("").log10
    assert model.score("a <unk> ran").log10 == model.score(["a", UNKNOWN, "ran"]).log10
    assert model.probability("</s>", "the cat sat") == model.probability(END, "the cat sat")
    assert model.next(["<s>", "the"], fragment=True) == model.next("the")
    assert model.next("a cat ran </s>") == model.next("")


def test_with_the_default_tokenizer_markers_stay_text():
    tokens = markovtext.train(TOKENIZED).score("<s> the cat </s>").tokens
    assert "".join(token.token for token in tokens) == f"<s>thecat</s>{END}"


def test_perplexity_has_a_row_for_each_order_and_each_k(run, tmp_path):
    (tmp_path / "test.txt").write_text("I need a zebra.\n")
    command = ["perplexity", "example:small-talk", tmp_path / "test.txt"]
    command += ["--order=1", "--order=3", "--smoothing=add-k", "--smoothing=witten-bell"]
    command += ["--k=1", "--k=0.1"]
    rows = [json.loads(row) for row in run(*command, "--format", "json").stdout.splitlines()]
    assert [(row["smoothing"], row["order"], row["k"]) for row in rows] == [
        *(("add-k", order, k) for order in (1, 3) for k in (1, 0.1)),
        *(("witten-bell", order, None) for order in (1, 3)),
    ]
    for row in rows:
        how = {name: row[name] for name in ("smoothing", "order", "k")}
        model = markovtext.load("example:small-talk", **how)
        assert row["perplexity"] == approx(model.perplexity(["I need a zebra."]))
    assert run(*command).stdout.split()[:4] == ["smoothing", "order", "k", "perplexity"]
    assert "only for --smoothing add-k" in run(*command[:3], "--k", 2).stderr


def test_no_smoothing_backs_off_from_an_unseen_context_where_nltk_gives_zero():
    model = markovtext.train(TOKENIZED, order=2, smoothing="none")
    assert model.probability("sat", ["dog", "cat"]) == approx(1 / 2)
