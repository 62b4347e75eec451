"""The files of a folder or a zip: which of them to read, and in what order."""

import os
import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from markovtext._support.printing import printable
from markovtext.errors import MarkovTextError, plural
from markovtext.sources.formats.detection import suffix_of
from markovtext.sources.limits import Budget
from markovtext.sources.names import listed
from markovtext.sources.signatures import not_text
from markovtext.sources.streams import Binary, open_bytes, read_errors

_MODELS = (".markov", ".arpa", ".toml")
_X_POSTS = re.compile(r"tweets?(-part\d+)?\.js")
_X_OTHERS = re.compile(r"(account|manifest|like|follower|(deleted-tweet|direct-message).*)\.js")
_TELEGRAM_FOLDERS = {"chats", "files", "photos", "contacts", "lists", "profile_pictures"}
_WHATSAPP_CHAT = re.compile(r"(?i).*whatsapp.*\.(txt|zip)|_chat\.txt")  # in any language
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
            f"passed over {plural(len(set(names)), 'item')} ({reason}): {listed(names)}"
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
def zip_entries(file: Binary, name: str) -> Iterator[list[Entry]]:
    """`file` must be able to seek."""
    with read_errors(name):
        archive = zipfile.ZipFile(file)
    with archive:
        if _OFFICE_PARTS & set(archive.namelist()):
            raise not_text(name, "a Word or other office document, or an e-book")
        members = [member for member in archive.infolist() if member.filename[-1:] not in "/\\"]
        yield [
            Entry(
                _member_path(member), partial(_open_member, archive, member, name), member.file_size
            )
            for member in members
        ]


@contextmanager
def spooled(stream: Binary, name: str) -> Iterator[Binary]:
    """A copy that can seek, of a zip that comes down a pipe or lies in another."""
    with tempfile.TemporaryFile() as copy:
        with read_errors(name):
            shutil.copyfileobj(stream, copy)
        yield copy


def chosen(entries: list[Entry], name: str, budget: Budget, passed: PassedOver) -> list[Entry]:
    """The entries to try, sorted. The others are added to `passed`."""
    exports = dict(_exports([entry.path for entry in entries], name))
    kept = []
    for entry in sorted(entries, key=lambda entry: entry.path.parts):
        path, parts = entry.path, entry.path.parts
        root = next((folder for folder in path.parents if folder in exports), None)
        if hidden := [depth for depth, part in enumerate(parts, 1) if _is_hidden(part)]:
            passed.add(PurePosixPath(*parts[: hidden[0]]), "hidden")
        elif root is not None and not exports[root].wanted(path.name):
            passed.add(PurePosixPath(*parts[: len(root.parts) + 2]), exports[root].reason)
        elif suffix_of(path.name) in _MODELS:
            passed.add(path, "a model or a chain")
        elif entry.obstacle:
            passed.add(path, entry.obstacle)
        else:
            kept.append(entry)
    # Refuse a bomb on its own word, before any of it is unpacked.
    budget.check(name, sum(entry.size for entry in kept))
    return kept


class _Export(NamedTuple):
    wanted: Callable[[str], object]  # given the name of a file
    reason: str


def _exports(paths: list[PurePosixPath], name: str) -> Iterator[tuple[PurePosixPath, _Export]]:
    """The folders that an app exported. All but their posts or messages may be private."""
    folders = {folder for path in paths for folder in path.parents}
    with_posts = {path.parent for path in paths if _X_POSTS.fullmatch(path.name)}
    with_media = {path.parent for path in paths if _WHATSAPP_MEDIA.match(path.name)}
    whatsapp = _Export(_WHATSAPP_CHAT.fullmatch, "attached to a WhatsApp chat")
    x_archive = _Export(_X_POSTS.fullmatch, "not the posts of an X archive")
    for path in paths:
        folder = path.parent
        if _X_OTHERS.fullmatch(path.name) and folder in with_posts:
            root = folder.parent if folder.name == "data" else folder
            yield root, x_archive
        elif path.name == "Your archive.html":
            yield folder, x_archive
        elif path.name == "_chat.txt":
            yield folder, _Export(path.name.__eq__, whatsapp.reason)
        elif path.suffix == ".txt" and _WHATSAPP_CHAT.fullmatch(path.name):
            # Android names the export after the chat. Elsewhere it may lie among other texts.
            if folder in with_media or (folder.name or Path(name).name).startswith(path.stem):
                yield folder, whatsapp
        elif path.name == "result.json" and any(folder / f in folders for f in _TELEGRAM_FOLDERS):
            yield folder, _Export(path.name.__eq__, "attached to a Telegram export")


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _member_path(member: zipfile.ZipInfo) -> PurePosixPath:
    parts = re.split(r"[/\\]", member.filename)
    return PurePosixPath(*(part for part in parts if part != ".."))


@contextmanager
def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Iterator[Binary]:
    if member.flag_bits & 1:
        raise MarkovTextError(f"{name} is protected by a password. Unpack it first.")
    # zipfile unpacks the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise MarkovTextError(f"{name} is packed by an unusual method. Unpack it first.")
    with read_errors(name):
        file = archive.open(member)
    with file:
        yield file
