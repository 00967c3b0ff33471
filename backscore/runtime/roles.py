"""The kinds of background work, and what a supervisor tells the process that it starts for one."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Literal, Self

from backscore.core.logs import LogFormat

Role = Literal["scoring", "tick", "refit", "follow", "learn", "notify"]
SCHEDULER_ROLES: tuple[Role, ...] = ("tick", "refit", "follow", "learn", "notify")
_VARIABLE = "BACKSCORE_SUPERVISION"


@dataclass(frozen=True)
class Supervision:
    pid: int
    role: Role
    log_format: LogFormat
    installation_id: str

    def as_environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def of_this_process(cls) -> Self | None:
        return cls(**json.loads(os.environ[_VARIABLE])) if _VARIABLE in os.environ else None
