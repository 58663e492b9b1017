"""How a request and the function that answers it become a function of the library."""

from collections.abc import Callable
from dataclasses import MISSING
from inspect import Parameter, Signature, cleandoc
from typing import Any, ParamSpec, TypeVar

from crudecast.api.options import R
from crudecast.api.run import Run
from crudecast.errors import unknown

P = ParamSpec("P")
T = TypeVar("T")


def verb(request: Callable[P, R], answer: Callable[[Run[R]], T]) -> Callable[P, T]:
    """Make the function that takes a request's fields, with ``answer``'s docstring and theirs."""
    kind: Any = request
    declared = sorted(
        kind.declared(), key=lambda pair: (pair[0].kw_only, pair[1].panel != "Question")
    )
    known = [field.name for field, _ in declared]

    def function(*subject: Any, **options: Any) -> T:
        for name in options.keys() - known:
            raise unknown(f"option of {kind.command}()", name, known)
        if len(subject) > 1 and declared[0][1].repeats:
            subject = (subject,)
        return answer(Run(kind(*subject, **options)))

    meanings = (
        f"\n    {field.name}: {option.meaning}" for field, option in declared if option.meaning
    )
    function.__doc__ = f"{cleandoc(answer.__doc__ or '')}\n\nArgs:{''.join(meanings)}"
    function.__name__ = function.__qualname__ = kind.command
    function.__module__ = answer.__module__
    function.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(
                field.name,
                Parameter.KEYWORD_ONLY if field.kw_only else Parameter.POSITIONAL_OR_KEYWORD,
                default=Parameter.empty if field.default is MISSING else field.default,
            )
            for field, _ in declared
        ]
    )
    return function
