"""How a column may spell a question's labels, in the form that the SQL function `read_label` looks up."""

from worker.settings import QuestionSettings

_WORDS = {"yes": ["yes", "y", "true", "t"], "no": ["no", "n", "false", "f"]}
_DIGITS = {"yes": ["1", "1.0"], "no": ["0", "0.0"]}


def spellings_of(question: QuestionSettings) -> dict[str, object]:
    listed = {truth: [str(spelling).strip() for spelling in spellings] for truth, spellings in question.labels.items()}
    layers = [{option: [option] for option in question.options}]
    if question.type == "noul":
        # The usual spellings hold beside the listed ones, for `labels sample` and `label()`. But in a column of
        # numeric codes, 1 is only another code.
        has_codes = any(spelling.isdigit() for spellings in listed.values() for spelling in spellings)
        layers = [_WORDS] if has_codes else [_WORDS, _DIGITS]

    known: dict[str, str] = {}
    for layer in (*layers, listed):
        for truth, spellings in layer.items():
            for spelling in spellings:
                # Postgres is asked to fold only ASCII, which it does alike in every locale.
                for cased in (spelling, spelling.lower(), spelling.upper(), spelling.title(), spelling.capitalize()):
                    known[cased.encode().lower().decode()] = truth
    # Options that differ only in case each keep their own name.
    known |= {option: option for option in question.options}
    open_ended = question.type == "noul" and "yes" in listed and "no" not in listed
    return {"known": known, "otherwise": "no" if open_ended else None, "hint": ", ".join(question.truths)}
