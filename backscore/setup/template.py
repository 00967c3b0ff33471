"""The commented settings file that `init` writes."""

from pathlib import Path

import tomlkit

from backscore.cases.files.guess import Guess
from backscore.core.errors import UserError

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
{attributes}  # kept for dashboards to filter by, never sent
# since = 2026-01-01  # older unlabelled cases wait
# timezone = "Europe/Berlin"  # for times without a zone; the default is UTC

# Follow a table or view in the same database, instead of importing files.
# [source]
# table = "zendesk.ticket"
# id = "id"
# time = "created_at"
# changed = "updated_at"
# labels = {{ refund = "reason" }}
# deleted_when = "status = 'deleted'"

[questions.refund]
type = "noul"  # yes or no. Or "choice", with options = {{ billing = "Payments and invoices", technical = "Faults" }}
instructions = "Does the customer ask for a refund?"
label_rule = "1 means a refund was requested; 0 means it was not requested"
fields = {fields}  # only these are sent. Name only what is known when a ticket arrives.
# labels = {{ yes = ["Refund"] }}  # how your label column spells yes; any other value is then no
{label_columns}
[questions.refund.refit]
every = "15m"
min_new_labels = 100
# cutoff = 2026-06-01T00:00:00Z  # or an age, "14d". The default locks the newest 20% of labelled cases.
# method = "auto"  # or "isotonic", "beta"
"""


def write_template(
    path: Path, guess: Guess | None = None, server: str = "http://127.0.0.1:8000", attributes: list[str] | None = None
) -> None:
    categories = guess.categories if guess else {}
    label_columns = [f"#   {_toml(column)}: {_toml(values[:6])}\n" for column, values in list(categories.items())[:8]]
    if label_columns:
        label_columns.insert(
            0, "# Columns that could hold labels, for `backscore import FILE --label refund=COLUMN`:\n"
        )
    text = _TEMPLATE.format(
        servers=_toml([server]),
        fields=_toml(guess.text if guess and guess.text else ["subject", "body"]),
        attributes=f"{'# ' * (not attributes)}attributes = {_toml(attributes or list(categories)[:3] or ['brand'])}",
        label_columns="".join(label_columns),
    )
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UserError(f"{path} is already there, and was left as it is. Edit it, or delete it first.") from None


def _toml(value: str | list[str]) -> str:
    return tomlkit.item(value).as_string()
