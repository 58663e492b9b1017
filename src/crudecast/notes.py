"""Notes as values: the words, and what they concern."""

from enum import Enum, auto
from typing import Self

from crudecast.redaction import redacted


class About(Enum):
    """What a note concerns, which decides where a page says it and when it is withdrawn."""

    WORKINGS = auto()
    OLD_PRICE = auto()
    PRICE = auto()
    CURVE = auto()
    OUTLOOK = auto()
    BILL = auto()
    RISK = auto()
    FAILURE = auto()
    UNUSED_CURVE = auto()
    UNUSED_DRIVER = auto()
    MISSING_DRIVER = auto()


class Note(str):
    """A remark for whoever ran the command. It is a string, and equal to its own words.

    Attributes:
        name: The driver, market or series that it concerns, where there is one.
        plain: The same for a reader who runs nothing; empty if it is of no use to one.
    """

    about: About
    name: str
    plain: str

    def __new__(
        cls, words: str, about: About = About.WORKINGS, plain: str = "", name: str = ""
    ) -> Self:
        note = super().__new__(cls, words)
        note.about, note.plain, note.name = about, plain, name
        return note

    @classmethod
    def of(cls, words: str) -> "Note":
        """Take a bare string as a note on the workings."""
        return words if isinstance(words, Note) else cls(words)

    @classmethod
    def for_all(cls, words: str, about: About) -> "Note":
        """Make a note whose words are plain already."""
        return cls(words, about, words)

    def led_by(self, prefix: str, about: About | None = None) -> "Note":
        """Start both wordings with whose note it is."""
        plain = self.plain and prefix + self.plain
        return Note(prefix + self, about or self.about, plain, self.name)

    def redacted(self) -> "Note":
        """Take the login and the query out of any address in it."""
        return Note(redacted(self), self.about, redacted(self.plain), self.name)
