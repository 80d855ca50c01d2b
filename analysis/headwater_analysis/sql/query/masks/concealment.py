"""Whether a hop is written as a mask. Whether it hides a given column is the labels' question."""

from functools import lru_cache

from headwater_graph.model import forms
from headwater_graph.model.profiles import DIGIT
from headwater_graph.model.steps import Action, Paths
from headwater_graph.model.vocabulary import Concealment

_SIXTEEN_DIGITS = forms.form_of([DIGIT * 16], forms.CARD_ALLOWANCE)
_CUTS = {
    Action.SLICE,
    Action.SEEK,
    Action.SPLIT,
    Action.EMBED,
    Action.FIT,
    Action.TRIM,
    Action.FIELD,
}
_MOST_SHOWN_FIRST = (
    Concealment.TRUNCATION,
    Concealment.LAST_DIGITS,
    Concealment.ENCRYPTION,
    Concealment.HASH,
    Concealment.REDACTION,
    Concealment.KEYED_HASH,
)


@lru_cache(maxsize=4096)
def concealment_of(paths: Paths) -> Concealment | None:
    """How these paths hide a bare number of sixteen digits, if they do."""
    outcomes = forms.after(_SIXTEEN_DIGITS, paths, forms.CARD_ALLOWANCE)
    if not outcomes or not all(map(forms.is_masked, outcomes)):
        return None
    # `left(zip, 3)` and `split_part(sku, '-', 2)` would hide one too, but are seldom meant to.
    actions = {step.action for path in paths for step in path}
    if actions <= _CUTS and Concealment.LAST_DIGITS not in outcomes:
        return None
    return next(each for each in _MOST_SHOWN_FIRST if each in outcomes)
