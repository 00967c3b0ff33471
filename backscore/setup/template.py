"""The commented settings file that `init` writes."""

from pathlib import Path

import tomlkit

from backscore.cases.text.preparing import DEFAULT_MAX_CHARS, EMAIL
from backscore.core.errors import UserError
from backscore.core.settings.cases import CaseSettings
from backscore.setup.proposal import Proposal

_TEMPLATE = """\
# Backscore's settings. Secrets stay in the environment: BACKSCORE_DATABASE_URL, BACKSCORE_REDIS_URL, ARDANA_API_KEY.
# Without the two URLs, Backscore runs a private Postgres and Redis under .backscore/.

[ardana]
servers = {servers}
model = "decider:2b-q4_k_m"
concurrency = 2  # requests in flight to each server, over all workers

# What cannot be observed from this machine, for the record. Changing it later scores everything again.
# [ardana.provenance]
# gguf_revision = "..."  # also gguf_repo, gguf_file, ardana_source_sha

[cases]
{attributes}  # kept for counts and dashboards, never sent
# since = 2026-01-01  # older unlabelled cases wait
# timezone = "Europe/Berlin"  # for times without a zone; the default is UTC
{reading}
# Follow a table or view in the same database, instead of importing files.
# [source]
# table = "zendesk.ticket"
# id = "id"
# time = "created_at"
# changed = "updated_at"
# labels = {{ {question} = "reason" }}
# deleted_when = "status = 'deleted'"

# Send each new score to your app. Requests are signed with BACKSCORE_WEBHOOK_SECRET.
# [notify]
# url = "https://example.com/hook"
# backlog = false  # true sends the scores of old tickets too

# The type "noul" is yes or no. The others:
#   "choice", with options = {{ billing = "Payments and invoices", technical = "Faults" }}
#   "score", with levels = ["can wait", "this week", "today"]
[questions.{question}]
type = "noul"
instructions = "Does the customer ask for a refund?"
label_rule = "1 means a refund was requested; 0 means it was not requested"
fields = {fields}  # only these are sent. Name only what is known when a ticket arrives.
preprocessing = "{preprocessing}"  # leaves out markup and quoted history; "plain-text-v1" sends the text as it is
max_chars = {max_chars}  # a longer text keeps its start and its end
# learn = true  # also learn from the text of labelled tickets, and use that where it does better
# labels = {{ yes = ["Refund"] }}  # how your label column spells yes; any other value is then no
{label_columns}
# When a ticket is decided without a person, in the column `decision`. Set one goal.
# [questions.{question}.act]
# precision = 0.9  # or threshold = 0.8; or cost_fp = 1 with cost_fn = 5, the costs of a wrong yes and a wrong no

[questions.{question}.refit]
every = "15m"
min_new_labels = 100
# cutoff = 2026-06-01T00:00:00Z  # or an age, "14d". The default locks the newest 20% of labelled cases.
# method = "auto"  # or "isotonic", "beta"
"""
# For each key of [cases] that says how files are read: an example, and what it means.
_READING: dict[str, tuple[str | list[str], str]] = {
    "id": ("Reference", "the column of ticket ids, if its name is not a usual one"),
    "id_from": (["subject", "body"], "in a file without ids, they are made from these columns and the time"),
    "time": ("Logged", 'the column of creation times, if its name is not a usual one; or "none"'),
    "date_order": ("dmy", '"dmy" or "mdy", for a file whose dates, such as 03/04/2026, do not settle it'),
    "rows": ("comments", 'rows with the same id: of "comments" the first counts, of "tickets" the latest'),
}


def write_template(
    path: Path,
    proposal: Proposal | None = None,
    server: str = "http://127.0.0.1:8000",
    attributes: list[str] | None = None,
) -> None:
    proposal = proposal or Proposal()
    suggested = attributes or list(proposal.categories)[:3] or ["brand"]
    text = _TEMPLATE.format(
        servers=_toml([server]),
        attributes=f"{'# ' * (not attributes)}attributes = {_toml(suggested)}",
        reading=_reading(proposal.cases),
        question=proposal.question,
        fields=_toml(proposal.fields or ["subject", "body"]),
        preprocessing=EMAIL,
        max_chars=DEFAULT_MAX_CHARS,
        label_columns=_label_columns(proposal),
    )
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UserError(f"{path} is already there, and was left as it is. Edit it, or delete it first.") from None


def _reading(cases: CaseSettings) -> str:
    lines = []
    for key, (example, meaning) in _READING.items():
        value = getattr(cases, key)
        lines.append(f"{'# ' * (not value)}{key} = {_toml(value or example)}  # {meaning}\n")
    return "".join(lines)


def _label_columns(proposal: Proposal) -> str:
    lines = [f"#   {_toml(column)}: {_toml(values[:6])}\n" for column, values in proposal.categories.items()][:8]
    heading = f"# Columns that could hold labels, for `backscore import FILE --label {proposal.question}=COLUMN`:\n"
    return "".join([heading, *lines]) if lines else ""


def _toml(value: str | list[str]) -> str:
    return tomlkit.item(value).as_string()
