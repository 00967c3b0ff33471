"""How a column may spell a question's labels, in the form that the SQL function `read_label` looks up."""

from backscore.core.database import as_json
from backscore.core.settings import QuestionSettings


def spellings_of(question: QuestionSettings, *, by_hand: bool = False) -> str:
    """As JSON. On a sheet that a person filled in `by_hand`, a blank is never a label and a typo is never a no."""
    listed = {truth: [str(spelling).strip() for spelling in spellings] for truth, spellings in question.labels.items()}
    for spellings in listed.values():
        spellings += [f"{code}.0" for code in spellings if code.isdigit()]  # as a column with blanks is often saved
    options = question.kind.options(question)

    known: dict[str, str] = {}
    for layer in (*question.kind.usual_spellings(options, listed), listed):
        for truth, spellings in layer.items():
            for spelling in spellings:
                # Postgres is asked to fold only ASCII, which it does alike in every locale.
                for cased in (spelling, spelling.lower(), spelling.upper(), spelling.title(), spelling.capitalize()):
                    known[cased.encode().lower().decode()] = truth
    # Options that differ only in case each keep their own name.
    known |= {option: option for option in options}
    open_ended = not options and "yes" in listed and "no" not in listed
    if by_hand:
        known.pop("", None)
    otherwise = "no" if open_ended and not by_hand else None
    return as_json({"known": known, "otherwise": otherwise, "hint": ", ".join(question.truths)})
