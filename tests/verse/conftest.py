import pytest


@pytest.fixture(autouse=True)
def no_nltk_data(monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write
