import codecs
import subprocess
import sys

import pytest

from loopctl.workspace.text import append_text, decode, decode_document, read_document

TEXT = "- [x] Fix the café: “5 €”\r\n"
UNICODE = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (b"", "utf-16-le"),
    (b"", "utf-16-be"),
]


@pytest.mark.parametrize(("mark", "encoding"), [*UNICODE, (b"", "cp1252")])
def test_a_document_is_read_and_added_to_in_its_own_encoding(mark, encoding, tmp_path):
    file = tmp_path / "plan.md"
    file.write_bytes(mark + TEXT.encode(encoding))
    assert read_document(file) == TEXT.replace("\r", "")
    append_text(file, "Älter\n")
    assert file.read_bytes() == mark + f"{TEXT}Älter\r\n".encode(encoding)


@pytest.mark.parametrize("text", ["", "é", "Ü", "€", "# coding: cp1252\né", "x\n" * 150_000 + "é"], ids=len)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_character_is_enough_to_tell_the_encoding(text, encoding):
    assert decode_document(text.encode(encoding)) == text


@pytest.mark.parametrize(("mark", "encoding"), UNICODE)
def test_source_is_unicode_in_any_form(mark, encoding):
    assert decode(mark + TEXT.encode(encoding)) == TEXT


def test_a_stray_byte_in_source_costs_only_itself():
    assert decode("é = 1 # ".encode() + b"\xe9\n") == "é = 1 # \ufffd\n"


def test_reading_source_does_not_load_the_detector():
    code = "import sys, loopctl.workspace.text as t; t.decode(b'\\xe9'); sys.exit('chardet' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
