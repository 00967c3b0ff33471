"""All that users may rely on in the schema, by the least role that may use it. Everything else is internal."""

READER_VIEWS = (
    "scores",
    "option_scores",
    "provenance",
    "daily",
    "progress",
    "failures",
    "health",
    "contracts",
    "maps",
    "refits",
    "releases",
    "reliability",
    "thresholds",
    "weekly_calibration",
    "score_history",
    "confusion",
    "learners",
)
READER_FUNCTIONS = ("scores_as_of", "volumes", "events")
APP_FUNCTIONS = ("submit", "label")
OWNER_FUNCTIONS = ("forget", "forget_earlier_revisions")

FUNCTIONS = (*READER_FUNCTIONS, *APP_FUNCTIONS, *OWNER_FUNCTIONS)
