"""What the first bytes of a file say: that it is not text, or not in the encoding asked for."""

import codecs
import re

from markovtext.errors import MarkovTextError

ZIP = (b"PK\x03\x04", b"PK\x05\x06")

_NOT_TEXT = {
    "a PDF": rb"%PDF-\d",
    "a Word or other office document": rb"\xd0\xcf\x11\xe0|\{\\rtf\d",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|\0...ftyp(hei|avi)",
    "sound or video": rb"ID3[\x02-\x04]|OggS\0|fLaC\0|RIFF....(WAVE|AVI )|\0...ftyp|\x1aE\xdf\xa3",
    "a contact card": rb"(\xef\xbb\xbf)?BEGIN:VCARD",
    "an archive": rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b\x08|.{257}ustar[\0 ]",
}
_BYTE_ORDER_MARKS = {  # the UTF-32 mark begins with the UTF-16 one, so it comes first
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
_CONTROL = re.compile("[\0-\x06\x0e-\x1a\x1c-\x1f]")  # not those that terminal output is full of
_STRAY_CONTROLS = 16


class UnsuitableError(MarkovTextError):
    """A file that holds nothing to read. A folder passes it over, and gives `reason` in a note."""

    def __init__(self, message: str, reason: str = "not text") -> None:
        super().__init__(message)
        self.reason = reason


def not_text(name: str, kind: str) -> UnsuitableError:
    fix = "Unpack it first" if kind == "an archive" else "Save its words as plain text first"
    return UnsuitableError(f"{name} is not text: it is {kind}. {fix}.")


def checked_codec(head: bytes, name: str, encoding: str | None) -> str:
    """The codec for `encoding` that drops a byte order mark, unless `head` shows it is wrong."""
    for kind, signature in _NOT_TEXT.items():
        if re.match(signature, head, re.DOTALL):
            raise not_text(name, kind)
    codec = codecs.lookup(encoding or "utf-8").name
    for marked, marks in _BYTE_ORDER_MARKS.items():
        if head.startswith(marks):
            if not codec.startswith(marked):
                raise _other_encoding(name, marked)
            return "utf-8-sig" if marked == "utf-8" else marked
    # Without a mark, English in UTF-16 is valid UTF-8 in which every other byte is NUL.
    even, odd = head[::2], head[1::2]
    for wide, low, high in (("utf-16-le", even, odd), ("utf-16-be", odd, even)):
        if codec != wide and high.count(0) > max(2, len(high) // 2) and 0 not in low:
            raise _other_encoding(name, wide)
    text = head.decode(codec, "replace")
    controls = len(_CONTROL.findall(text))
    padded = text.strip("\0") and not _CONTROL.search(text.strip("\0"))
    if controls > max(_STRAY_CONTROLS, len(text) // 20) and not padded:
        raise UnsuitableError(
            f"{name} is not text: it holds binary data. Save its words as plain text first, "
            "or pass --encoding if it is in an encoding such as utf-16-le."
        )
    # An encoding with a character for each byte seldom fails, even on the wrong file.
    if len(text) == len(head) and _is_utf8_beyond_ascii(head):
        raise MarkovTextError(
            f"{name} looks like UTF-8, which {encoding} would garble. Leave out --encoding. If "
            "other files need it, save those as UTF-8 first."
        )
    return codec


def _is_utf8_beyond_ascii(head: bytes) -> bool:
    try:  # the head may end in the middle of a character
        return not codecs.getincrementaldecoder("utf-8")().decode(head).isascii()
    except UnicodeDecodeError:
        return False


def _other_encoding(name: str, encoding: str) -> MarkovTextError:
    return MarkovTextError(f"{name} looks like {encoding.upper()}. Pass --encoding {encoding}.")
