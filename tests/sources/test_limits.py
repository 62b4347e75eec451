import gzip
import tracemalloc

import pytest

from markovtext.errors import MarkovTextError
from markovtext.sources import limits
from markovtext.sources.options import ReadOptions
from markovtext.sources.reader import read


def test_a_bomb_is_refused_before_much_of_it_is_parsed(write):
    bomb = write("bomb.gz", gzip.compress(b"tick tock\n" * limits.MIB) * 400)  # 4,000 MiB
    parsed = 0
    tracemalloc.start()
    try:
        with pytest.raises(MarkovTextError, match="more than 100 times its size"):
            for document in read(bomb, ReadOptions()):
                for record in document.records:
                    parsed += len(record.text)
        assert parsed < 20 * limits.MIB
        assert tracemalloc.get_traced_memory()[1] < 150 * limits.MIB
    finally:
        tracemalloc.stop()


def test_a_small_file_may_expand_any_number_of_times(reading, write):
    text = "tick tock\n" * limits.MIB
    assert "".join(reading(write("a.gz", gzip.compress(text.encode()))).texts) == text


def test_the_files_of_a_zip_share_one_allowance(reading, write, zipped, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 500_000)
    part = "a" * 400_000
    assert reading(write("a.zip", zipped({"1": part}))).texts == [part]
    for content in (part, gzip.compress(part.encode())):
        with pytest.raises(MarkovTextError, match="times its size"):
            reading(write("a.zip", zipped({"1": content, "2": content})))


def test_the_size_of_a_source(reading, write, pipe_in, monkeypatch):
    monkeypatch.setattr(limits, "MOST_SOURCE_BYTES", 50_000)
    half = b"words " * 5000
    assert reading(write("all/a.txt", half)).texts == [half.decode()]
    folder = write("all/b.txt", half).parent
    for source in (folder, write("a.gz", gzip.compress(half * 2)), pipe_in(half * 2)):
        with pytest.raises(MarkovTextError, match="too large"):
            reading(source)


def test_a_file_that_is_too_large_is_refused_before_it_is_read(write, monkeypatch):
    monkeypatch.setattr(limits, "MOST_SOURCE_BYTES", 50_000)
    with pytest.raises(MarkovTextError, match="too large"):
        next(read(write("a.txt", "words " * 10_000), ReadOptions()))


def test_the_size_of_json_limits_a_value_and_not_json_lines(reading, write, monkeypatch):
    monkeypatch.setattr(limits, "MOST_JSON_CHARACTERS", 100)
    assert len(reading(write("a.jsonl", '{"text": "a"}\n' * 50)).texts) == 50
    for text in ('["a"' + ', "a"' * 50 + "]", '["a"' + ',\n"a"' * 50 + "]"):
        with pytest.raises(MarkovTextError, match="or as JSON Lines"):
            reading(write("a.json", text))


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"text":', "}")])
def test_json_nesting(reading, write, opening, closing):
    def nested(depth):
        return write("a.json", f'{opening * depth}"a"{closing * depth}')

    assert reading(nested(limits.MOST_JSON_DEPTH)).texts == ["a"]
    for depth in (limits.MOST_JSON_DEPTH + 1, 200_000):
        with pytest.raises(MarkovTextError, match="nested deeper than the limit of 200"):
            reading(nested(depth))


def test_zip_nesting(reading, write, zipped):
    data = b"words"
    for _ in range(limits.MOST_ZIP_DEPTH):
        data = zipped({"inner": data})
    assert reading(write("a.zip", data)).texts == ["words"]
    with pytest.raises(MarkovTextError, match="zips inside one another"):
        reading(write("a.zip", zipped({"inner": data})))
