"""A record of probabilities beside its benchmark's, in words that claim only what a test shows."""

from crudecast.evaluation.verdicts import SMALLEST_GAIN
from crudecast.plurals import counted
from crudecast.scores.significance import SIGNIFICANCE, rows_needed


def has_beaten(ratio: float, pvalue: float) -> bool:
    """Tell whether a score, as a ratio of the benchmark's, is lower by more than luck."""
    return bool(pvalue < SIGNIFICANCE and ratio <= 1 - SMALLEST_GAIN)


def standing(
    model: str, benchmark: str, n: int, ratio: float, pvalue: float, figures: str, horizon: int = 1
) -> str:
    """Put a model's record over ``n`` cutoffs in a sentence, with ``figures`` in brackets."""
    over = f"over {counted(n, 'cutoff')}"
    if not n:
        return f"{model} has no record yet: none of its forecasts has a known outcome."
    if model == benchmark:
        return f"{model} is the benchmark, scored {over} ({figures})."
    if n < rows_needed(horizon):
        return (
            f"{model}'s record is too short to judge: {n} of the {rows_needed(horizon)} cutoffs"
            " needed."
        )
    if has_beaten(ratio, pvalue):
        return f"{model} has beaten {benchmark} {over}, by more than luck ({figures})."
    if pvalue < SIGNIFICANCE and ratio >= 1 + SMALLEST_GAIN:
        return f"{model} is significantly worse than {benchmark} {over} ({figures})."
    if ratio <= 1 - SMALLEST_GAIN:
        return f"{model} leads {benchmark} {over}, but by no more than luck could ({figures})."
    return f"{model} is no better than {benchmark} {over} ({figures})."
