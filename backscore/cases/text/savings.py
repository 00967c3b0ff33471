"""How much of a sample of tickets `email-v1` leaves out, in a sentence for an import's summary."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from backscore.cases.text.comments import read_comments
from backscore.cases.text.preparing import DEFAULT_MAX_CHARS, EMAIL, PLAIN, Recipe

_WORTH_TELLING = 0.01
_WORTH_SWITCHING = 0.15


def describe_savings(recipe: Recipe, sample: Sequence[Mapping[str, str | None]]) -> str | None:
    """Says how much is cut, or suggests `email-v1` where it is off and would help. None if there is little to say."""
    whole = Recipe(recipe.fields, PLAIN, None)
    given = sum(len(whole.prepare(fields)) for fields in sample)
    written = [len(replace(whole, preprocessing=EMAIL).prepare(fields)) for fields in sample]
    share = 1 - sum(written) / given if given else 0
    if recipe.preprocessing == EMAIL:
        too_long = sum(length > recipe.max_chars for length in written) if recipe.max_chars else 0
        return _what_is_cut(share, too_long / len(sample) if too_long else 0, recipe.max_chars)
    advice = (
        f'Set `preprocessing = "{EMAIL}"` and `max_chars = {recipe.max_chars or DEFAULT_MAX_CHARS}` on the question'
    )
    if any(read_comments(fields.get(name) or "") for fields in sample for name in recipe.fields):
        return f"whole lists of comments are sent, private notes included. {advice} to send the opening message alone."
    if share >= _WORTH_SWITCHING:
        return f"about {_percent(share)} of the text is markup or quoted history. {advice} to leave that out."
    return None


def _what_is_cut(share: float, share_too_long: float, max_chars: int | None) -> str | None:
    said = []
    if share >= _WORTH_TELLING:
        said.append(f"{EMAIL} cuts about {_percent(share)} of the text (markup, quoted history, later comments)")
    if share_too_long:
        said.append(
            f"about {_percent(share_too_long)} of the tickets are over {max_chars:,} characters "
            "and keep their start and end"
        )
    return "; ".join(said) + "." if said else None


def _percent(share: float) -> str:
    """Neither a few nor nearly all may read as none or all."""
    return f"{share if share == 1 else min(max(share, 0.01), 0.99):.0%}"
