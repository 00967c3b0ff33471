"""Printing figures, and judging them against their targets."""

from statistics import median

ROUNDS = range(3)

_verdicts = []


def heading(text):
    print(f"\n{text}", flush=True)


def note(text):
    print(f"  {text}", flush=True)


def show(name, values, unit=""):
    """`values` is one number, or one for each round."""
    note(_line(name, values, unit))


def judge(name, values, unit="", *, at_least=None, at_most=None):
    value = median(_rounds(values))
    met = value >= at_least if at_most is None else value <= at_most
    target = f"at least {_number(at_least)}" if at_most is None else f"at most {_number(at_most)}"
    line = f"{_line(name, values, unit):<106} target {target} {unit}".rstrip() + (": met" if met else ": MISSED")
    _verdicts.append((met, line))
    note(line)


def ratios(numerators, denominators):
    return [numerator / denominator for numerator, denominator in zip(numerators, denominators, strict=True)]


def summarise():
    missed = [line for met, line in _verdicts if not met]
    heading(f"{len(_verdicts) - len(missed)} of {len(_verdicts)} targets met.")
    for line in missed:
        note(line)


def _rounds(values):
    return values if isinstance(values, list) else [values]


def _line(name, values, unit):
    rounds = _rounds(values)
    spread = f"({_number(min(rounds))} to {_number(max(rounds))})" if len(rounds) > 1 else ""
    return f"{name:<68} {_number(median(rounds)):>9} {unit:<7} {spread}".rstrip()


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}" if abs(value) >= 10 else f"{value:.3g}"
