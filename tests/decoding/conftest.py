import pytest

import markovtext


@pytest.fixture
def no_nltk_data(monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def prior_of():
    """What the scorer gives a text, with its ends as `choose` and `hear` take them."""

    def prior_of(model, text, ends="start", **scoring):
        tokens = model.score(text, fragment=ends == "fragment", **scoring).tokens
        return 10 ** sum(token.log10 for token in (tokens[:-1] if ends == "start" else tokens))

    return prior_of


@pytest.fixture(scope="session")
def check_readings():
    """Compare readings with a table, made by brute force, of text -> (prior, likelihood)."""

    def check(decode, table, top, key=str):
        total = sum(prior * likelihood for prior, likelihood in table.values())
        if not total:
            with pytest.raises(markovtext.MarkovTextError, match=r"probability 0|no word covers"):
                decode(top)
            return
        readings = decode(top)
        ranked = sorted((p * likelihood / total for p, likelihood in table.values()), reverse=True)
        assert [r.probability for r in readings] == pytest.approx(ranked[:top], rel=1e-9, abs=0)
        assert len({key(reading.text) for reading in readings}) == len(readings)
        for reading in readings:
            expected = pytest.approx(table[key(reading.text)], rel=1e-5, abs=0)
            assert (reading.prior, reading.likelihood) == expected

    return check
