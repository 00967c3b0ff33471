"""What Backscore 0.1 recorded wrongly about a model is put right by the upgrade."""

import json
import lzma

import pytest

from backscore.setup.apply import migrate
from tests.migrations.test_from_release import DUMP

REVISION = "ff2e5e687327eda9ac34e9a3ca84d3f400672c87"
Q4 = {"profile": "decider-2b-v11", "listing": "hf.co/Mapika/decider-2b-GGUF:Q4_K_M", "gguf_file": "Q4_K_M.gguf"}
PINS = [
    ("safetensors", {"gguf_revision": None, "gguf_file": REVISION}, {"gguf_revision": REVISION, "gguf_file": None}),
    ("decider", Q4, Q4),
    ("decider", Q4 | {"listing": "hf.co/Mapika/decider-4b-GGUF:Q4_K_M"}, {"profile": "decider-2b-v11"}),
]


@pytest.fixture
def released(make_site):
    site = make_site("template0")
    with site.connect() as restoring:
        restoring.execute(lzma.decompress(DUMP.read_bytes()).decode())
    return site


def test_a_revision_taken_for_a_file_is_moved_and_another_models_listing_is_dropped(released):
    add = "insert into backscore.model (name, declared, observed) values (%s, '{}', %s) returning key"
    keys = [released.value(add, name, json.dumps(before)) for name, before, _ in PINS]
    migrate(released.database)
    after = [released.value("select observed from backscore.model where key = %s", key) for key in keys]
    assert after == [expected for _, _, expected in PINS]
    totals = released.value("select sum(answers) from backscore.server_totals")
    assert totals == released.value("select count(*) from backscore.answer") > 0
