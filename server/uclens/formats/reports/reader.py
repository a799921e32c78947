"""Tells the kinds of report apart by their content."""

import json
from collections.abc import Iterable
from io import BytesIO

from pydantic import ValidationError

from uclens.formats.bounded_xml import too_many_elements
from uclens.formats.reports.cucumber_json import read_cucumber_json
from uclens.formats.reports.junit import read_junit
from uclens.formats.reports.messages import Envelope, read_messages
from uclens.formats.reports.report import MAX_ELEMENTS, BrokenReport, Report
from uclens.i18n import _


def read_report(data: bytes, secrets: Iterable[str] = ()) -> Report:
    """Read a report of any kind, with `secrets` and all others masked. Raises `BrokenReport`."""
    return _parse(data).without_secrets(tuple(secrets))


def _parse(data: bytes) -> Report:
    start = data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if not start:
        raise BrokenReport(_("the file is empty"))
    if start == b"<":
        return read_junit(data.lstrip())
    if start not in b"[{":
        raise BrokenReport(_("not JUnit XML, Cucumber JSON, Cucumber Messages or behave's JSON"))
    # Those in strings count too, which saves a pass over the text.
    if data.count(b",") + data.count(b"{") + data.count(b"[") > MAX_ELEMENTS:
        raise BrokenReport(too_many_elements(MAX_ELEMENTS))
    try:
        if start == b"[":
            return read_cucumber_json(json.loads(data))
        return read_messages(_envelopes(data))
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise BrokenReport(_("the JSON is cut off or malformed: {cause}").format(cause=error)) from None
    except RecursionError:
        raise BrokenReport(_("nested too deeply")) from None
    except (ValidationError, KeyError, TypeError, AttributeError, ValueError, OverflowError):
        raise BrokenReport(_("the JSON is no report of Cucumber or behave")) from None


def _envelopes(data: bytes) -> list[Envelope]:
    lines = [line for line in BytesIO(data) if line.strip()]
    # One object over many lines is JSON of some other kind.
    return [json.loads(data)] if lines[0].strip() == b"{" else list(map(json.loads, lines))
