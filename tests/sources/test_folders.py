import gzip
import operator
import os
import zipfile
from itertools import accumulate

import pytest

import markovtext
from markovtext.errors import MarkovTextError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes and links as files")


def x_script(part, text):
    return f'window.YTD.{part}.part0 = [{{"tweet": {{"full_text": "{text}"}}}}]'


@pytest.fixture(params=["folder", "zip", "piped zip", "zip in a zip"])
def bundle(request, write, zipped, pipe_in, tmp_path):
    """The same files, as each kind of source that holds several."""

    def bundle(files):
        if request.param == "folder":
            for name, content in files.items():
                write(f"all/{name}", content)
            return tmp_path / "all"
        if request.param == "piped zip":
            return pipe_in(zipped(files))
        nested = request.param == "zip in a zip"
        return write("all.zip", zipped({"inner.zip": zipped(files)}) if nested else zipped(files))

    return bundle


def test_files_are_read_in_order_each_by_its_kind(reading, bundle, tmp_path):
    files = {
        "c.txt.gz": gzip.compress(b"three"),
        "b/posts.csv": "n,text\n1,two\n",
        "a.txt": "one",
        ".git/config": "secret",
        "photo.png": b"\x89PNG\r\n\x1a\n",
        "old.markov": "model",
        "sums.csv": "a,b\n1,2\n",
    }
    found = reading(bundle(files))
    assert found.texts == ["one", "two", "three"]
    assert found.names[1].endswith("/b/posts.csv")
    assert found.notes[1:] == [
        "passed over 1 item (hidden): .git",
        "passed over 1 item (a model or a chain): old.markov",
        "passed over 1 item (not text): photo.png",
        "passed over 1 item (no clear text column): sums.csv",
    ]
    assert tmp_path.name not in str(found.names + found.notes)


@pytest.mark.parametrize("root", ["", "backups/x/"])
def test_an_x_archive_gives_only_its_posts(reading, bundle, root):
    files = {
        "data/tweets.js": x_script("tweets", "one"),
        "data/tweets-part1.js": x_script("tweets", "two"),
        "data/deleted-tweets.js": x_script("deleted_tweets", "secret"),
        "data/direct-messages.js": x_script("direct_messages", "secret"),
        "data/direct_messages_media/1.txt": "secret",
        "data/README.txt": "secret",
        "assets/main.js": "secret",
    }
    found = reading(bundle({root + name: content for name, content in files.items()}))
    assert sorted(found.texts) == ["one", "two"]
    assert found.notes == ["passed over 5 items (not the posts of an X archive)"]


def test_posts_beside_other_texts_are_no_archive(reading, bundle):
    files = {"a.txt": "one", "dm.js": x_script("dm", "no"), "tweets.js": x_script("tweets", "two")}
    assert reading(bundle(files)).texts == ["one", "two"]


def test_the_attachments_of_a_chat_are_not_read(reading, bundle, inputs):
    files = {
        "android/WhatsApp Chat.txt": (inputs / "whatsapp-android.txt").read_bytes(),
        "android/Sam.vcf": "BEGIN:VCARD\nTEL:secret\n",
        "ios/_chat.txt": (inputs / "whatsapp-ios.txt").read_bytes(),
        "ios/00000012-notes.txt": "secret",
        "telegram/result.json": (inputs / "telegram.json").read_bytes(),
        "telegram/files/notes.txt": "secret",
    }
    found = reading(bundle(files))
    assert len(found.texts) == 8
    assert "secret" not in str(found.texts)


@pytest.mark.parametrize("chat", ["WhatsApp Chat with Sam", "Chat de WhatsApp con Sam"])
def test_an_android_export_gives_only_its_chat(reading, write, zipped, chat):
    files = {f"{chat}.txt": "4/3/26, 9:15 - Sam: hi", "notes.txt": "mine"}
    assert reading(write("texts.zip", zipped(files))).texts == ["hi", "mine"]
    assert reading(write(f"{chat} (1).zip", zipped(files))).texts == ["hi"]
    found = reading(write("a.zip", zipped(files | {"DOC-20260403-WA0001.txt": "secret"})))
    assert found.texts == ["hi"]
    assert "attached to a WhatsApp chat" in found.notes[-1]


def test_a_speaker_need_only_be_in_one_file(reading, bundle):
    files = {"a.csv": "author,text\nSam,one\n", "b.csv": "author,text\nRobin,two\n", "c.txt": "3"}
    found = reading(bundle(files), speaker="robin")
    assert found.texts == ["two"]
    assert "left it out, as it names no speakers" in found.notes
    with pytest.raises(MarkovTextError, match="speakers are: Sam, Robin"):
        reading(bundle(files), speaker="kim")


def test_an_option_must_apply_to_some_file(reading, bundle):
    with pytest.raises(MarkovTextError, match="Leave out speaker="):
        reading(bundle({"a.txt": "one", "b.txt": "two"}), speaker="robin")


def test_a_wrong_encoding_stops_the_folder(reading, bundle):
    with pytest.raises(MarkovTextError, match=r"/b\.txt is not valid UTF-8"):
        reading(bundle({"a.txt": "one", "b.txt": b"caf\xe9 au lait"}))


def test_nothing_to_read(reading, bundle):
    with pytest.raises(MarkovTextError, match=r"holds no text to read.*a\.pdf is not text"):
        reading(bundle({"a.pdf": "%PDF-1.4"}))


def test_an_empty_folder(reading, tmp_path):
    with pytest.raises(MarkovTextError, match="it is empty"):
        reading(tmp_path)


def test_names_in_a_zip_are_made_safe(reading, write, zipped):
    found = reading(write("a.zip", zipped({"/home/x.txt": "a", "../\x1b[2Jy.txt": "b"})))
    assert found.names == ["a.zip/\\x1b[2Jy.txt", "a.zip/home/x.txt"]


def test_zips_that_cannot_be_read(reading, write, zipped):
    whole = zipped({"a.txt": "some words"}, zipfile.ZIP_STORED)
    flags = whole.index(b"PK\x01\x02") + 8
    for data, message in [
        (whole[:-30], "damaged or cut short"),
        (whole.replace(b"some", b"same"), "damaged or cut short"),
        (whole[:flags] + b"\x01" + whole[flags + 1 :], "password"),
        (zipped({"a.txt": "words"}, zipfile.ZIP_LZMA), "unusual method"),
    ]:
        with pytest.raises(MarkovTextError, match=message):
            reading(write("a.zip", data))


@posix_only
def test_pipes_and_circular_links_are_passed_over(reading, write, tmp_path):
    write("a.txt", "one")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = reading(tmp_path)
    assert found.texts == ["one"]
    assert found.notes == ["passed over 2 items (not a regular file): loop, pipe"]


@posix_only
def test_a_loop_of_links_is_an_error(tmp_path):
    (tmp_path / "a").symlink_to(tmp_path / "b")
    (tmp_path / "b").symlink_to(tmp_path / "a")
    with pytest.raises(MarkovTextError, match="cannot read"):
        markovtext.load(tmp_path / "a")


@posix_only
def test_a_very_deep_folder(tmp_path):
    folders = list(accumulate(["d"] * 1100, operator.truediv, initial=tmp_path))[1:]
    for folder in folders:
        folder.mkdir()
    (folders[-1] / "a.txt").write_text("we like tea")
    try:
        assert markovtext.load(tmp_path).remix(raw=True) == "we like tea"
    finally:  # pytest's own cleaning recurses
        (folders[-1] / "a.txt").unlink()
        for folder in reversed(folders):
            folder.rmdir()


@posix_only
def test_a_pipe_named_as_a_file(reading):
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(b"one"))
    os.close(writer)
    assert reading(f"/dev/fd/{reader}").texts == ["one"]
    os.close(reader)
