"""Text that is safe to show: no control characters, and no password or key in an address."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# A path keeps only one of an address's two slashes.
_START = r"(?<=\w\w:)(//?)"
# After a colon that starts no port, anything up to an @ is a password, even if it is not escaped.
_PASSWORD = r"[^\s/?#:\[]*:(?!\s|\d+[:.,'\")]*(?:[/?#\s]|$))[^@]*@"
_LOGIN = re.compile(rf"{_START}(?:{_PASSWORD})?(?:[^\s/?#]*@)?")
_QUERY = re.compile(rf"{_START}([^\s?#]*)\?[^\s#]*[^\s#.,:'\")]")


def plain(text: object) -> str:
    """Put spaces in place of line breaks, escape codes and other control characters."""
    return _CONTROLS.sub(" ", str(text))


def login_in(address: str) -> str:
    """Give an address's ``user:password@``, if it has one."""
    found = _LOGIN.search(address)
    return found[0].removeprefix(found[1]) if found else ""


def redacted(text: object) -> str:
    """Make text plain, and take the login and the query out of each address in it."""
    return plain(_QUERY.sub(r"\1\2", _LOGIN.sub(r"\1", str(text))))
