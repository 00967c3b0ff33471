"""Reading `backscore.toml`."""

import difflib
import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from backscore.core.errors import UserError
from backscore.core.settings import Section, Settings

_KEYS = sorted({key for section in Section.__subclasses__() for key in section.model_fields})

# What to write instead, by pydantic's name for the mistake. The names in braces are from its context.
_ADVICE = {
    "bool_parsing": "true or false, without quotes",
    "bool_type": "true or false, without quotes",
    "dict_type": 'a table, such as {{ name = "value" }}',
    "float_type": "a number, without quotes",
    "greater_than_equal": "{ge:,} or more",
    "int_type": "a whole number, without quotes",
    "less_than_equal": "{le:,} or less",
    "list_type": 'a list, such as ["first", "second"]',
    "literal_error": "{expected}",
    "model_type": "a section of its own, with its name in square brackets",
    "string_type": "text in quotes",
    "too_short": "at least one",
}


def read_settings(path: Path) -> Settings:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise UserError(f"There is no {path}. Run `backscore init`, or name the file with --config.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}. Mend that line.") from None
    try:
        return Settings.model_validate(content)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise UserError(f"{path}: {_explain(problem)}") from None


def _explain(problem: ErrorDetails) -> str:
    # Pydantic adds "[key]" for a table's key, and ".str" for a value that may be text or something else.
    parts = (part for part in problem["loc"] if isinstance(part, str) and not part.startswith("["))
    place = ".".join(parts).removesuffix(".str")
    match problem["type"]:
        case "extra_forbidden":
            nearest = difflib.get_close_matches(str(problem["loc"][-1]), _KEYS, n=1)
            if nearest and nearest[0] == problem["loc"][-1]:
                return f"{place} is not a setting. `{nearest[0]}` belongs in another section."
            return f"{place} is not a setting. " + (f"Did you mean `{nearest[0]}`?" if nearest else "Remove it.")
        case "missing":
            return f"{place} is missing. Add it; `backscore init` writes an example."
        case "string_pattern_mismatch" if place.count(".") == 1 and place.startswith("questions."):
            return f"{place}: name a question with up to 63 letters, digits, _ and -."
        case "string_pattern_mismatch":
            return f"{place} is blank. Give it a value."
        case mistake if mistake in _ADVICE:
            return f"{place}: write {_ADVICE[mistake].format_map(problem.get('ctx', {}))}."
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}." if place else f"{message}."
