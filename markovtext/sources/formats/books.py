"""EPUB and DOCX: zips of XML, whose parts are read within the limits of any other zip."""

import posixpath
from collections.abc import Callable, Collection
from urllib.parse import unquote

from lxml import etree

from markovtext._support.printing import printable
from markovtext.errors import MarkovTextError
from markovtext.sources.documents import Document, UnsuitableError
from markovtext.sources.formats.markup import as_running_text, html_text

ReadPart = Callable[[str], str]

# Text boxes, field codes, phonetic guides, and what tracked changes took away.
_WORD_UNREAD = ("AlternateContent", "drawing", "pict", "pPr", "rt", "del", "moveFrom")
_WORD_SPELLINGS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}


def read_docx(name: str, main_part: str, read_part: ReadPart) -> Document:
    body = _xml(name, main_part, read_part)
    etree.strip_elements(body, *(f"{{*}}{tag}" for tag in _WORD_UNREAD), with_tail=False)
    elements = body.iter(*(f"{{*}}{tag}" for tag in ("t", *_WORD_SPELLINGS)))
    text = "".join(_WORD_SPELLINGS.get(etree.QName(e).localname) or e.text or "" for e in elements)
    return as_running_text(name, "Word document", text.lstrip("\n"))


def read_epub(name: str, parts: Collection[str], read_part: ReadPart) -> Document:
    """The chapters that the spine lists, in its order, without the table of contents."""
    rootfile = _xml(name, "META-INF/container.xml", read_part).find(".//{*}rootfile")
    package_path = "" if rootfile is None else rootfile.get("full-path", "")
    package = _xml(name, package_path, read_part)
    paths = {
        item.get("id"): posixpath.normpath(
            posixpath.join(posixpath.dirname(package_path), unquote(item.get("href", "")))
        )
        for item in package.iter("{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    spine = [ref.get("idref") for ref in package.iter("{*}itemref") if ref.get("linear") != "no"]
    chapters = dict.fromkeys(paths[idref] for idref in spine if idref in paths)
    if "META-INF/encryption.xml" in parts:  # which may list only fonts
        locked = _xml(name, "META-INF/encryption.xml", read_part).iter("{*}CipherReference")
        if any(unquote(reference.get("URI", "")) in chapters for reference in locked):
            raise UnsuitableError(f"{name} is locked by DRM. Use a copy that is not.", "locked")
    text = "".join(html_text(read_part(chapter), name) for chapter in chapters)
    return as_running_text(name, "EPUB", text)


def _xml(name: str, part: str, read_part: ReadPart) -> etree._Element:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(read_part(part).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise MarkovTextError(
            f"cannot read {printable(part)} in {name} ({printable(error.msg)}). Save it again, or "
            "as plain text."
        ) from None
