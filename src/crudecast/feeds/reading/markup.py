"""Tables inside JSON, web pages, Markdown and LaTeX."""

import json
import re
from html.parser import HTMLParser

import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds.reading.grids import MAX_COLUMNS, check_size
from crudecast.feeds.reading.layout import Rows

_JSON = re.compile(r"\s*(\{\s*[\"}]|\[\s*[\[\]{])")
_PAGE = re.compile(r"\s*<(!doctype|!--|html|head|body|meta|table|\?xml)", re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"^\|[-:| ]+\|$", re.MULTILINE)
_LATEX_SIGNS = {"backslash": "\\", "asciitilde": "~", "asciicircum": "^"}
_LATEX_SIGNS |= {"less": "<", "greater": ">", "bar": "|"}
_LATEX_ESCAPE = re.compile(rf"\\text({'|'.join(_LATEX_SIGNS)})\{{\}}|\\(\W|_)|\$(-)\$|\{{(\W)\}}")


def records_in(text: str, label: str) -> pd.DataFrame | None:
    """Give the longest of JSON's outermost lists of records; None for text that is no JSON."""
    if not _JSON.match(text):
        return None
    try:
        # One document, or a record on each line.
        documents = json.loads("[" + re.sub(r"\}\s*\n\s*\{", "},{", text) + "]")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{label} is damaged JSON ({error}). Export it again.") from None
    level = [documents] if documents[1:] else documents
    while level:
        lists = [each for each in level if isinstance(each, list) and each]
        if found := [each for each in lists if all(isinstance(row, dict) for row in each)]:
            records = max(
                found, key=lambda rows: (list not in map(type, rows[0].values()), len(rows))
            )
            check_size(label, len(records), len(set().union(*records)))
            return pd.DataFrame(records)
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for values in inner for each in values if isinstance(each, dict | list)]
    raise InputError(
        f'{label} is JSON with no list of records. Save it as [{{"date": "2024-01-31", "close":'
        " 75.85}, ...], or as CSV."
    )


def marked_rows(text: str, label: str) -> Rows | None:
    """Give the rows of the tables in a web page, Markdown or LaTeX; None for other text."""
    if _PAGE.match(text):
        page = _Page()
        page.feed(text)
        if not any(page.rows):
            raise InputError(f"{label} is a web page or XML with no table. Save the data as CSV.")
        return [[" ".join(cell.split()) for cell in row] for row in page.rows]
    if text.lstrip().startswith(r"\begin{tabular}"):
        mark, escape, text = "&", _LATEX_ESCAPE, text.replace(" \\\\\n", "\n")
    elif _MARKDOWN_RULE.search(text, 0, 10_000):
        mark, escape = r"\|", re.compile(r"\\(\W|_)")
    else:
        return None

    def unescaped(match: re.Match[str]) -> str:
        sign = match[match.lastindex or 0]
        return _LATEX_SIGNS.get(sign, sign)

    rows = (re.split(rf"(?<!\\){mark}", line) for line in text.split("\n"))
    return [
        [escape.sub(unescaped, cell).strip() for cell in row] if row[1:] else [] for row in rows
    ]


class _Page(HTMLParser):
    """Gathers the cells of all a page's tables, as one sheet."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows = [[]]
        self._cell: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("tr", "caption"):
            self.rows.append([])
        if tag in ("td", "th", "caption"):
            span = re.match(r"[1-9]\d{0,2}", dict(attrs).get("colspan") or "")
            self._cell = len(self.rows[-1])
            self.rows[-1] += [""] * (int(span[0]) if span and self._cell < MAX_COLUMNS else 1)
        elif tag in ("tr", "script", "style"):
            self._cell = None
        elif tag in ("br", "sup"):  # A footnote's mark must not join a number's digits.
            self.handle_data(" " if tag == "br" else "^")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "caption", "tr", "table"):
            self._cell = None

    def handle_data(self, data: str) -> None:
        if self._cell is not None:
            self.rows[-1][self._cell] += data
