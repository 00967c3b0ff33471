"""A map as JSON: format version 1, or 2 when it calibrates all of a question's options."""

import hashlib
import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StrictFloat, ValidationError, model_validator

import backscore
from backscore.ardana.canaries import same_canaries
from backscore.ardana.names import usual_name
from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.labels.cutoff import LEAST_HASH, Cutoff, moment_of
from backscore.maps.option_terms import OptionTerms
from backscore.numerics.calibration.curve import Curve

if TYPE_CHECKING:
    from backscore.maps.training import Training
    from backscore.numerics.calibration.selection import FittedMap

CURVE_FORMAT, OPTIONS_FORMAT = 1, 2
_DESCRIBED = ("gguf_repo", "gguf_revision", "gguf_file", "ardana_source_sha")

Count = Annotated[int, Field(ge=0, lt=2**31, strict=True)]


class StatedContract(BaseModel):
    """None is a part that was not known."""

    model_config = ConfigDict(frozen=True, extra="allow")

    question_id: str
    question: dict[str, Any]
    label_rule: str
    preprocessing: str
    model: str
    gguf_repo: str | None = None
    gguf_revision: str | None = None
    gguf_file: str | None = None
    ardana_source_sha: str | None = None
    fields: list[str] | None = None
    max_chars: int | None = None
    profile: str | None = None
    temperatures: dict[str, float] | None = None
    canaries: list[float] | None = None

    def differences(self, here: "StatedContract") -> list[str]:
        """What keeps this contract's map from being applied to the scores of `here`."""
        same_scores = bool(self.canaries and here.canaries and same_canaries(self.canaries, here.canaries))
        found = ["the model's canary scores differ"] if self.canaries and not same_scores else []
        for part in StatedContract.model_fields:
            stated, ours = getattr(self, part), getattr(here, part)
            if part == "model" and usual_name(stated) == usual_name(ours):
                continue
            if part == "canaries" or (stated is None and part != "max_chars") or _ordered(stated) == _ordered(ours):
                continue
            if ours is not None or part == "max_chars":
                found.append(f"{part} is {stated!r} in the file and {ours!r} here")
            elif part in _DESCRIBED and not same_scores:
                found.append(f"{part} is {stated!r} in the file and unknown here (declare it in [ardana.provenance])")
        return found


def _ordered(part: object) -> object:
    """The order of a choice's options changes its scores, and dicts compare equal in any order."""
    if (
        isinstance(part, dict)
        and part.get("type") == "choice"
        and isinstance(options := part.get("criteria"), dict | list)
    ):
        return {**part, "criteria": list((options if isinstance(options, dict) else dict.fromkeys(options)).items())}
    return part


class MapDocument(BaseModel):
    """Further keys are allowed, and kept."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format_version: int = CURVE_FORMAT
    map_id: str = ""
    synthetic: bool = False
    contract: StatedContract
    fit_count: Count | None = None
    fit_positives: Count | None = None
    fit_data_sha256: str | None = None
    software: dict[str, str] = {}
    method: Annotated[str, Field(pattern=r"^[\w -]{1,40}$")]
    interpolation: Literal["linear"] = "linear"
    out_of_bounds: Literal["clip"] = "clip"
    x: Annotated[list[StrictFloat], Field(max_length=20_002)]
    y: list[StrictFloat]
    # These serve in place of the knots, which then only sum up how often a pick of each score is right.
    options: Annotated[OptionTerms | None, Field(exclude_if=lambda terms: terms is None)] = None
    cutoff: AwareDatetime | None = None
    cutoff_id_hash: Annotated[str, Field(pattern=r"^-?\d{1,19}$")] | None = None  # text: too long for JavaScript
    fitted_since: AwareDatetime | None = None
    fitted_range: tuple[float, float] | None = None
    level_sd: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None  # of the share of positives, in log odds
    comparison: list[dict[str, Any]] = []
    promotable: bool = False
    decision: str = ""
    imported_from: str | None = None

    @model_validator(mode="after")
    def _has_good_knots(self) -> Self:
        self.curve()
        if (self.options is None) != (self.format_version == CURVE_FORMAT):
            raise ValueError(f"A map has `options` exactly if its format_version is {OPTIONS_FORMAT}.")
        return self

    def curve(self) -> Curve:
        return Curve(tuple(self.x), tuple(self.y))

    def fitted_before(self) -> Cutoff | None:
        return Cutoff(self.cutoff, int(self.cutoff_id_hash or LEAST_HASH)) if self.cutoff else None


def read_document(content: bytes, name: str) -> MapDocument:
    try:
        found = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not JSON ({error}). Give a file that `backscore maps export` wrote.") from None
    stated = found.get("format_version") if isinstance(found, dict) else None
    if type(stated) is not int or stated not in (CURVE_FORMAT, OPTIONS_FORMAT):
        raise UserError(f"{name} has format_version {stated!r}, and this Backscore reads only 1 and 2.")
    try:
        return MapDocument.model_validate(found)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "knots"
        raise UserError(f"{name} is not a valid map. {place}: {problem['msg'].removeprefix('Value error, ')}") from None


def state_contract(sql: Sql, contract: Contract) -> tuple[StatedContract, bool]:
    """The contract as a map states it, and whether its scores are synthetic."""
    row = sql.row("contracts.described", id=contract.id)
    known = {part: None if row.sources[part] == "unknown" else getattr(row, part) for part in (*_DESCRIBED, "profile")}
    stated = StatedContract(
        question_id=row.question,
        question=row.question_as_sent,
        label_rule=row.label_rule,
        preprocessing=row.preprocessing,
        model=row.model,
        fields=row.fields,
        max_chars=row.max_chars,
        temperatures=row.temperatures,
        canaries=row.canaries,
        **known,
    )
    return stated, row.synthetic


def fitted_document(
    sql: Sql, training: "Training", fitted: "FittedMap", options: OptionTerms | None, promotable: bool, decision: str
) -> MapDocument:
    stated, synthetic = state_contract(sql, training.contract)
    cutoff, distinct = training.cutoff, training.distinct
    scores, labels = training.scores[distinct], training.outcomes[distinct]
    data = json.dumps({"p": scores.tolist(), "y": labels.tolist()}, separators=(",", ":"))
    return MapDocument(
        format_version=OPTIONS_FORMAT if options else CURVE_FORMAT,
        synthetic=synthetic,
        contract=stated,
        fit_count=len(labels),
        fit_positives=int(labels.sum()),
        fit_data_sha256=hashlib.sha256(data.encode()).hexdigest(),
        software={
            "backscore": backscore.__version__,
            "python": platform.python_version(),
            "numpy": version("numpy"),
            "scikit_learn": version("scikit-learn"),
        },
        method=fitted.method,
        x=list(fitted.curve.x),
        y=list(fitted.curve.y),
        options=options,
        cutoff=cutoff.time,
        cutoff_id_hash=None if cutoff.id_hash == LEAST_HASH else str(cutoff.id_hash),
        fitted_since=moment_of(training.cases["created"][0]),
        fitted_range=(float(training.scores.min()), float(training.scores.max())),
        level_sd=training.level.log_odds_error,
        comparison=[asdict(candidate) for candidate in fitted.comparison],
        promotable=promotable,
        decision=decision,
    )
