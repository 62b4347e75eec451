"""The files of a folder or a zip: which of them to read, and in what order."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from markovtext._support.printing import printable
from markovtext.errors import MarkovTextError, plural
from markovtext.sources.files import not_text
from markovtext.sources.limits import MOST_ZIP_DEPTH
from markovtext.sources.names import comma_list, suffix_of
from markovtext.sources.streams import Binary, open_bytes, read_errors

ZIP = (b"PK\x03\x04", b"PK\x05\x06")

_MODELS = (".markov", ".arpa", ".toml")
_X_OTHERS = re.compile(r"(account|manifest|like|follower|(deleted-tweet|direct-message).*)\.js")
_TELEGRAM_FOLDERS = {"chats", "files", "photos", "contacts", "lists", "profile_pictures"}
_WHATSAPP_MEDIA = re.compile(r"[A-Z]{3}-\d{8}-WA\d+")
_OFFICE_PARTS = {"[Content_Types].xml", "word/document.xml", "mimetype"}


class Entry(NamedTuple):
    path: PurePosixPath  # within the folder or zip
    open: Callable[[], AbstractContextManager[Binary]]
    size: int = 0  # unpacked, if a zip declares it
    obstacle: str | None = None  # why it cannot be read


class PassedOver:
    """The files that were not read, by reason."""

    def __init__(self) -> None:
        self._names: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, path: PurePosixPath, reason: str) -> None:
        self._names[reason].append(str(path))

    def notes(self) -> list[str]:
        return [
            f"passed over {plural(len(set(names)), 'item')} ({reason}): {comma_list(names)}"
            for reason, names in self._names.items()
        ]


def folder_entries(root: Path, within: PurePosixPath | None = None) -> Iterator[Entry]:
    within = within or PurePosixPath()
    with read_errors(printable(str(root / within))):
        children = list(os.scandir(root / within))
    for child in children:
        path = within / child.name
        if child.is_dir(follow_symlinks=False) and not _is_hidden(child.name):
            yield from folder_entries(root, path)
        else:  # a pipe could block for ever, and a link to a folder could lead in a circle
            obstacle = None if os.path.isfile(child) else "not a regular file"  # noqa: PTH113
            yield Entry(path, partial(open_bytes, Path(child.path)), obstacle=obstacle)


@contextmanager
def zip_entries(file: Binary, name: str, outer_zips: int) -> Iterator[list[Entry]]:
    import shutil
    import tempfile
    import zipfile

    @contextmanager
    def opened(member: zipfile.ZipInfo) -> Iterator[Binary]:
        if member.flag_bits & 1:
            raise MarkovTextError(f"{name} is protected by a password. Unpack it first.")
        # zipfile unpacks the other methods with no bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise MarkovTextError(f"{name} is packed by an unusual method. Unpack it first.")
        with read_errors(name):
            content = archive.open(member)
        with content:
            yield content

    if outer_zips >= MOST_ZIP_DEPTH:
        raise MarkovTextError(
            f"{name} is past the limit of {MOST_ZIP_DEPTH} zips inside one another. Unpack it."
        )
    with ExitStack() as stack:
        with read_errors(name):
            if not file.seekable():  # it comes down a pipe, or lies in another
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
            archive = stack.enter_context(zipfile.ZipFile(file))
        if _OFFICE_PARTS & set(archive.namelist()):
            raise not_text(name, "a Word or other office document, or an e-book")
        yield [
            Entry(_safe_path(member.filename), partial(opened, member), member.file_size)
            for member in archive.infolist()
            if member.filename[-1:] not in "/\\"
        ]


def chosen(entries: list[Entry], name: str, passed: PassedOver) -> list[Entry]:
    """The entries to try, sorted. The others are added to `passed`."""
    exports = dict(_exports([entry.path for entry in entries], name))
    kept = []
    for entry in sorted(entries, key=lambda entry: entry.path.parts):
        path, parts = entry.path, entry.path.parts
        root = next((folder for folder in path.parents if folder in exports), None)
        if hidden := [depth for depth, part in enumerate(parts, 1) if _is_hidden(part)]:
            passed.add(PurePosixPath(*parts[: hidden[0]]), "hidden")
        elif root is not None and not re.fullmatch(exports[root].wanted, path.name):
            passed.add(PurePosixPath(*parts[: len(root.parts) + 2]), exports[root].reason)
        elif suffix_of(path.name) in _MODELS:
            passed.add(path, "a model or a chain")
        elif entry.obstacle:
            passed.add(path, entry.obstacle)
        else:
            kept.append(entry)
    return kept


class _Export(NamedTuple):
    """A folder that an app exported. All but its posts or messages may be private."""

    wanted: str  # a pattern for the names of files
    reason: str


_X = _Export(r"tweets?(-part\d+)?\.js", "not the posts of an X archive")
_IOS = _Export(r"_chat\.txt", "attached to a WhatsApp chat")
_ANDROID = _IOS._replace(wanted=r"(?i).*whatsapp.*\.(txt|zip)|_chat\.txt")  # in any language
_TELEGRAM = _Export(r"result\.json", "attached to a Telegram export")
_BY_NAME = {"Your archive.html": _X, "_chat.txt": _IOS}


def _exports(paths: list[PurePosixPath], name: str) -> Iterator[tuple[PurePosixPath, _Export]]:
    folders = {folder for path in paths for folder in path.parents}
    with_posts = {path.parent for path in paths if re.fullmatch(_X.wanted, path.name)}
    with_media = {path.parent for path in paths if _WHATSAPP_MEDIA.match(path.name)}
    for path in paths:
        folder = path.parent
        if path.name in _BY_NAME:
            yield folder, _BY_NAME[path.name]
        elif _X_OTHERS.fullmatch(path.name) and folder in with_posts:
            yield folder.parent if folder.name == "data" else folder, _X
        elif path.suffix == ".txt" and re.fullmatch(_ANDROID.wanted, path.name):
            # Android names the export after the chat. Elsewhere it may lie among other texts.
            if folder in with_media or (folder.name or Path(name).name).startswith(path.stem):
                yield folder, _ANDROID
        elif path.name == "result.json" and any(folder / f in folders for f in _TELEGRAM_FOLDERS):
            yield folder, _TELEGRAM


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _safe_path(member: str) -> PurePosixPath:
    return PurePosixPath(*(part for part in re.split(r"[/\\]", member) if part != ".."))
