import pytest

import markovtext
from markovtext.errors import MarkovTextError
from markovtext.sources import limits

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def docx(body, prolog=""):
    document = f"{prolog}<w:document {WORD}><w:body>{body}</w:body></w:document>"
    return {"[Content_Types].xml": "<Types/>", "word/document.xml": document}


def epub(**changes):
    def page(body):
        head = '<?xml version="1.0"?><html><head><title/><script src="a.js"/></head>'
        return f"{head}<body>{body}</body></html>"

    item = '<item id="{}" href="{}" media-type="application/xhtml+xml" properties="{}"/>'.format
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
        "OPS/book.opf": '<package xmlns="http://www.idpf.org/2007/opf"><manifest>'
        + item("a", "a.xhtml", "")
        + item("z", "../text/z%201.xhtml", "")
        + item("toc", "toc.xhtml", "nav")
        + '</manifest><spine><itemref idref="toc"/><itemref idref="z"/><itemref idref="a"/>'
        + "</spine></package>",
        "OPS/toc.xhtml": page("<p>Contents</p>"),
        "OPS/a.xhtml": page('<p>Then&nbsp;we<a id="p2"/> walked.</p>'),
        "text/z 1.xhtml": page('<p>The café<a epub:type="noteref">1</a> shut.</p>'),
    } | changes


def test_the_samples(reading, inputs):
    assert reading(inputs / "page-with-comment.html").texts == ["The bus is late.\n\n"]
    assert reading(inputs / "notes.md").texts == ["\n\n\nTea\n\nIt is hot, see the menu.\n\n"]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one\n  <b>t</b>wo<p>three &amp; f&#111;ur", "one two\n\nthree & four"),
        ("<div>a<br>\nb<ul><li>c<li>d</ul>e</div>", "a\nb\n\nc\n\nd\n\ne"),
        ("<pre>a\n b</pre><table><tr><td>c<td>d</table>", "a\nb\n\nc\n\nd"),
        ("<nav>no</nav>a<script>no</script> <!-- no -->b<i hidden>no<br></i>", "a b"),
        ('<title>no</title><p style="display: none">no</p><img alt="no">a', "a"),
        ("<html><body>a</body></html><html><body><p>b", "a\n\nb"),
        ('<meta charset="windows-1252"><p><ruby>猫<rt>ねこ</rt></ruby>é', "猫é"),
        ("<!-- no", ""),
    ],
)
def test_html(reading, write, html, text):
    assert "".join(reading(write("a.html", html)).texts).strip() == text


def test_markdown(reading, write):
    source = (
        "Title\n=====\n\n```py\nno = 1\n```\n\n> *one* `two`\n> ![no](a.png)three\n\n"
        "- ~~four~~ <b>five</b>\n- [six][link]\n\n| a | b |\n|---|---|\n| c | d |\n\n[link]: /no\n"
    )
    found = reading(write("a.md", source))
    paragraphs = [part.strip() for part in found.texts[0].split("\n\n") if part.strip()]
    assert paragraphs == ["Title", "one two\nthree", "four five", "six", *"abcd"]
    assert found.texts[0].split("\n")[7] == "one two"  # on its line of the source
    assert found.notes == ["left out 1 code block"]


def test_a_word_document(reading, write, zipped):
    body = (
        '<w:p><w:pPr><w:tabs><w:tab w:val="left"/></w:tabs></w:pPr><w:r><w:t>The b</w:t></w:r>'
        "<w:ins><w:r><w:t>us</w:t><w:tab/></w:r></w:ins><w:del><w:r><w:delText>no</w:delText></w:r>"
        "</w:del><w:r><w:instrText>PAGE</w:instrText><w:t>is</w:t><w:br/><w:t>late.</w:t></w:r></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>We walk.</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    found = reading(write("a.docx", zipped(docx(body))))
    assert (found.kinds, found.texts) == (["Word document"], ["The bus is\nlate.\n\nWe walk."])


def test_an_epub_is_read_in_the_order_of_its_spine(reading, write, zipped, pipe_in):
    path = write("shelf/a.epub", zipped(epub()))
    for source in (path, path.parent, pipe_in(path.read_bytes())):
        assert reading(source).texts == ["The café shut.\n\nThen we walked.\n\n"]
    assert markovtext.load(path).info()["sequences"] == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"OPS/book.opf": "<package"}, r"cannot read OPS/book\.opf in"),
        ({"META-INF/container.xml": '<a><rootfile full-path="../b"/></a>'}, "lacks its part"),
        ({"META-INF/encryption.xml": '<a><CipherReference URI="OPS/a.xhtml"/></a>'}, "DRM"),
    ],
)
def test_an_epub_that_cannot_be_read(reading, write, zipped, changes, message):
    with pytest.raises(MarkovTextError, match=message):
        reading(write("a.epub", zipped(epub(**changes))))


def test_nothing_that_a_file_refers_to_is_read(reading, write, zipped):
    other = write("other.txt", "secret").as_uri()
    prolog = f'<!DOCTYPE a [<!ENTITY other SYSTEM "{other}">]>'
    document = write("a.docx", zipped(docx("<w:p><w:t>tea &other;</w:t></w:p>", prolog)))
    page = write("a.html", f'{prolog}<p>tea &other;<iframe src="{other}"></iframe>')
    for source in (document, page):
        [text] = reading(source).texts
        assert "tea" in text
        assert "secret" not in text


def test_the_limits_hold(reading, write, zipped, monkeypatch):
    assert reading(write("a.html", "<div>" * 900 + "a")).texts == ["a\n\n"]
    for name, content, message in [
        ("a.html", "<div>" * 50_000 + "a", "nested deeper than the limit of 1,000"),
        ("a.md", ">" * 5000 + " a", "nested deeper than the limit of 100"),
        ("a.docx", zipped(docx("<w:p>" * 5000 + "</w:p>" * 5000)), "depth"),
    ]:
        with pytest.raises(MarkovTextError, match=message):
            reading(write(name, content))
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    with pytest.raises(MarkovTextError, match="times its size"):
        reading(write("a.epub", zipped(epub(**{"OPS/a.xhtml": "a" * 2_000_000}))))
    monkeypatch.setattr(limits, "MOST_MARKUP_CHARACTERS", 10)
    with pytest.raises(MarkovTextError, match="characters of markup"):
        reading(write("a.md", "more than ten"))
