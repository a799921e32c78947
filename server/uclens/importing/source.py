"""From a file to Markdown. A file is known by its content first: a `.doc` may be Word, MHTML or HTML."""

import codecs
import re
from pathlib import Path

from uclens.errors import InputError
from uclens.formats.documents.shapes import MAX_BYTES
from uclens.formats.packages import COMPOUND_FILE, ZIP, Unreadable
from uclens.formats.text import clean, with_lf
from uclens.i18n import _
from uclens.importing.passages import Converted
from uclens.project.files import cause_of, shown
from uclens.project.index import MARKDOWN
from uclens.project.report_files import read_limited

_MHTML = re.compile(rb"(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*){0,20}content-type:\s*multipart/related", re.I)
_HTML = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.I)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_INVISIBLE = re.compile("[\ufeff\u200b\u00ad]")


def read_source(path: Path) -> Converted:
    try:
        converted = _convert(read_limited(path), path.suffix.lower())
        markdown = _INVISIBLE.sub("", _CONTROL.sub(" ", clean(with_lf(converted.markdown))))
        if len(markdown.encode(errors="replace")) > MAX_BYTES:
            raise Unreadable(_("the document is larger than 5 MB; split it"))
        if not markdown.strip():
            raise Unreadable(_("has no text"))
    except FileNotFoundError:
        raise InputError(_("{path}: no such file or folder").format(path=shown(path))) from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None
    except RecursionError:
        raise InputError(f"{shown(path)}: " + _("nested too deeply")) from None
    except Unreadable as error:
        raise InputError(f"{shown(path)}: {error}") from None
    return Converted(markdown, converted.warnings)


def _convert(data: bytes, suffix: str) -> Converted:
    # The converters take a while to import, and no other command needs them.
    from uclens.importing.web_page import convert_mhtml, convert_page
    from uclens.importing.word import convert_word

    start = data[:8000].removeprefix(codecs.BOM_UTF8)
    if data.startswith((COMPOUND_FILE, b"{\\rtf")):
        raise Unreadable(_("an old Word file (.doc or .rtf); open it in Word, and save it as .docx"))
    if _MHTML.match(start):
        return convert_mhtml(data)
    if _HTML.match(start) or suffix in (".html", ".htm"):
        return convert_page(data)
    if suffix == ".docx" or (suffix == ".doc" and data.startswith(ZIP)):
        return convert_word(data)
    if suffix not in (*MARKDOWN, ".txt"):
        raise Unreadable(_("not Word (.docx), HTML or Markdown; save it as one of these"))
    try:
        return Converted(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Unreadable(_("not UTF-8; save it as UTF-8")) from None
