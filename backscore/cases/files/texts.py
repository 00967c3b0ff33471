"""Finding the columns that hold what the customer wrote: the subject and the body."""

from collections.abc import Mapping, Sequence

from backscore.cases.files.names import (
    BODY_NAMES,
    BODY_WORDS,
    COMMENT_WORDS,
    CUSTOMER_WORDS,
    MENU_WORDS,
    PERSON_WORDS,
    SUBJECT_NAMES,
    SUBJECT_WORDS,
    TOPIC_WORDS,
    WRITTEN_LATER_WORDS,
)
from backscore.cases.files.profiles import Profile
from backscore.cases.files.table import Table
from backscore.core.names import name_key


def text_columns(table: Table, profiles: Mapping[str, Profile]) -> list[str]:
    """The subject, then the body, as far as the file has them. Names count first, and then content."""
    free = [profile for profile in profiles.values() if _may_be_text(profile)]
    usual = _by_usual_name(table, profiles, SUBJECT_NAMES)
    named = _wordiest(
        [each for each in free if SUBJECT_WORDS.are_in(each.column) and not COMMENT_WORDS.are_in(_leaf(each))]
    )
    subject = named if named and (not usual or (usual.is_category and usual.share_distinct <= 0.5)) else usual
    free = [each for each in free if each is not subject]
    body = _by_usual_name(table, profiles, BODY_NAMES) or _body(free, subject) or _list_of_comments(profiles)
    body = body or (None if subject else _customers_prose(profiles))
    if body and not subject:
        places = {column: place for place, column in enumerate(profiles)}
        nearest_first = sorted(free, key=lambda each: abs(places[each.column] - places[body.column] + 0.1))
        subject = next((each for each in nearest_first if _reads_as_subject(each, body)), None)
    return [profile.column for profile in (subject, body) if profile]


def _leaf(profile: Profile) -> str:
    """The last part of a nested name."""
    return profile.column.rpartition(".")[2]


def _by_usual_name(table: Table, profiles: Mapping[str, Profile], names: Sequence[str]) -> Profile | None:
    for column in filter(None, map(table.find, names)):
        profile = profiles[column]
        # "Title" is also Mr or Dr.
        if name_key(column) == "title" and profile.is_category and profile.mean_words < 2:
            continue
        if profile.filled or not profile.cells or any(cell.strip() for _, (cell,) in table.rows([column])):
            return profile
    return None


def _may_be_text(profile: Profile) -> bool:
    column, parent = profile.column, profile.column.rpartition(".")[0]
    if WRITTEN_LATER_WORDS.are_in(column) or MENU_WORDS.are_in(column) or PERSON_WORDS.are_in(parent):
        return False
    if not profile.filled or profile.is_list or (len(profile.values) == 1 and profile.filled > 1):
        return False
    if BODY_WORDS.are_in(_leaf(profile)) or SUBJECT_WORDS.are_in(_leaf(profile)):
        # But `message_id` holds no message.
        return profile.mean_words >= 2 or name_key(_leaf(profile)) in BODY_NAMES + SUBJECT_NAMES
    is_person = profile.is_names or (PERSON_WORDS.are_in(column) and profile.mean_words < 6)
    is_menu = profile.share_distinct <= 0.5 and profile.mean_words < 12
    return profile.mean_words >= 2 and not (is_person or is_menu or profile.is_times)


def _wordiest(candidates: Sequence[Profile]) -> Profile | None:
    return max(candidates, key=lambda each: each.filled * each.mean_words, default=None)


def _body(candidates: Sequence[Profile], subject: Profile | None) -> Profile | None:
    """A column whose name has a word for text, or else prose. A comment comes last, since an agent may have left it."""
    comments = [each for each in candidates if COMMENT_WORDS.are_in(_leaf(each))]
    others = [each for each in candidates if each not in comments]
    prose = [each for each in others if each.mean_words >= (max(6, subject.mean_words) if subject else 3)]
    return (
        _wordiest([each for each in others if BODY_WORDS.are_in(_leaf(each))])
        # Of several columns of sentences, the later ones are likely to be answers.
        or next((each for each in prose if each.mean_words >= 8 and each.share_filled > 0.5), None)
        or _wordiest([each for each in prose if not TOPIC_WORDS.are_in(each.column) or each.mean_words >= 8])
        or _wordiest([each for each in comments if not subject or each.share_filled > 0.9])
        or _wordiest(prose)
    )


def _customers_prose(profiles: Mapping[str, Profile]) -> Profile | None:
    """Beside a ticket's text, "feedback" and "customer notes" come later. A form may have nothing else."""
    return _wordiest(
        [each for each in profiles.values() if CUSTOMER_WORDS.are_in(each.column) and each.mean_words >= 6]
    )


def _list_of_comments(profiles: Mapping[str, Profile]) -> Profile | None:
    return _wordiest([each for each in profiles.values() if each.is_list and COMMENT_WORDS.are_in(_leaf(each))])


def _reads_as_subject(profile: Profile, body: Profile) -> bool:
    """Nearly always there, seldom the same, and one line that is shorter than the body."""
    is_named_otherwise = any(words.are_in(profile.column) for words in (TOPIC_WORDS, COMMENT_WORDS, BODY_WORDS))
    return (
        not is_named_otherwise
        and profile.share_filled > 0.8
        and profile.share_distinct > 0.7
        and 2.5 <= profile.mean_words < min(15, body.mean_words)
        and not any("\n" in value for value in profile.values)
    )
