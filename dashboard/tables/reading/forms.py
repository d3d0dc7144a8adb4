"""What form a file has, judged by its first bytes and never by its name."""

import re
from collections import Counter
from typing import Literal

from clusterlab.dashboard.errors import UserError

Form = Literal["text", "xlsx", "xls", "parquet"]

START_BYTES = 65_536  # enough to tell a file's form and line ends

_READ: dict[bytes, Form] = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xls", b"PAR1\x15": "parquet"}
_SAVE = "Save the table as CSV or xlsx."
_OTHER_BYTES = {
    rb"%PDF-": f"a PDF. {_SAVE}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00\x00": f"an image. {_SAVE}",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed. Unpack it first.",
    rb"SQLite format 3": f"a SQLite database. {_SAVE}",
    rb"\$FL[23]@": f"an SPSS file. {_SAVE}",
    rb"<stata_dta>": f"a Stata file. {_SAVE}",
    rb"ARROW1|\x93NUMPY|\x89HDF|MATLAB \d|RD[XA][23]\n": f"a binary data file. {_SAVE}",
}
_OTHER_TEXT = {
    r"(?i)<(?:!doctype html|html|head|body|table|meta|div)[\s>]": "HTML. Copy the table and paste it.",
    r"<\?xml|<[\w:]+(?: [\w:]+=[^>]*)?>\s*<": f"XML. {_SAVE}",
    r'\{\s*(?:"[^"\n]*"\s*:|\})|\[\s*(?:[\[{]|\]\s*$|"[^"\n]*"\s*[,\]]|-?[\d.]+\s*,)': f"JSON. {_SAVE}",
    r"\{\\rtf": f"a document (RTF). {_SAVE}",
    r"version https://git-lfs": "a Git LFS pointer. Download the data file that it stands for.",
}
_NOT_IN_SENTENCES = r"[\t|]|[,;][^ ]|  |\d\S* +-?\d|\d$"


def find_form(start: bytes) -> Form:
    for signature, what in _OTHER_BYTES.items():
        if re.match(signature, start, re.DOTALL):
            raise UserError(f"This file is {what}")
    return next((form for signature, form in _READ.items() if start.startswith(signature)), "text")


def refuse_other_text(start: str) -> None:
    for signature, what in _OTHER_TEXT.items():
        if re.match(signature, start.lstrip()):
            raise UserError(f"This file is {what}")


def refuse_prose(lines: list[str]) -> None:
    """Refuse lines that are sentences, which commas and spaces would cut into a table of sorts."""
    lines = [line.strip() for line in lines[-100:] if line.strip()]
    for mark in ",; ":
        counts = Counter(line.count(mark) for line in lines)
        if any(count and n > 0.9 * len(lines) and n * count > 8 for count, n in counts.items()):
            return
    sentences = [line for line in lines if len(line.split()) >= 5 and not re.search(_NOT_IN_SENTENCES, line)]
    # A short table may have a long title, so there must also be next to no cells that are numbers.
    is_wordy = sum(map(len, sentences)) > 0.6 * sum(map(len, lines))
    if (
        is_wordy
        and sum(bool(re.search(r"(?:^|[,;\t|] ?| )[-\d.]*\d(?:[,;\t|]|$)", line)) for line in lines) < 2
    ):
        raise UserError("This file is running text, not a table. Choose a file with one row on each line.")
