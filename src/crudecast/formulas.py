"""The mark that keeps a spreadsheet from running a CSV file's text, and its removal."""

import re
from typing import Any

# A leading = + - or @, on anything but a number. Text that only looks guarded is guarded too, so
# that taking one mark off always gives back what was written.
_FORMULA = re.compile(r"'*(?![+-]?[\d.]*(?:[eE][+-]?\d+)?%?\Z)\s*[=+\-@]")


def guarded(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run. Other values stay as they are.

    Examples:
        >>> guarded("-spread"), guarded("-1.5")
        ("'-spread", '-1.5')
    """
    if not isinstance(value, str):
        return value
    # A bare carriage return is not quoted, and would start a row of its own.
    text = value.replace("\r", " ")
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """Undo ``guarded``.

    Examples:
        >>> unguarded("'-spread"), unguarded("'24 strip")
        ('-spread', "'24 strip")
    """
    return text.removeprefix("'") if _FORMULA.match(text) else text
