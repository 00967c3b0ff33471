"""Which listed model a name means."""

import pytest

from backscore.ardana.names import Listed, answering_model, offline_name, read_listing, same_source
from backscore.ardana.registry import Weights, read_weights

REPO = "hf.co/Mapika/decider-2b-GGUF"
FILE = f"{REPO}:decider-2b-v11-Q4_K_M.gguf"
FOUR = Listed("decider:4b", "hf.co/Mapika/decider-4b-GGUF:decider-4b-v11-Q4_K_M.gguf", default=True)
Q8 = Listed("decider:2b-q8_0", f"{REPO}:decider-2b-v11-Q8_0.gguf")
UNPULLED = Listed("decider:0.8b", "hf.co/Mapika/decider-0.8b-GGUF:Q4_K_M", pulled=False)


@pytest.mark.parametrize("source", [FILE, f"{REPO}:Q4_K_M"])
@pytest.mark.parametrize(
    ("requested", "listed"),
    [
        ("decider", "decider:2b"),
        ("decider:latest", "decider:2b"),
        ("decider:2b", "decider:2b"),
        ("Decider:2B-Q4_K_M", "decider:2b"),
        ("decider:2b-q8_0", "decider:2b-q8_0"),
        ("decider:4b-q4_k_m", "decider:4b"),
        ("jev-latest", "decider:4b"),
        ("decider:2b-bf16", None),
        ("decider:0.8b", None),
    ],
)
def test_a_name_is_found_under_its_canonical_one_whatever_another_caller_has_loaded(source, requested, listed):
    listing = [FOUR, Q8, Listed("decider:2b", source), UNPULLED]
    for loaded in (["decider:4b"], ["decider:4b", "decider:2b-q8_0"]):
        found = answering_model(requested, listing, "decider-2b-v11", loaded)
        assert (found and found.name) == listed
    assert offline_name(requested, listing) == (None if requested in (listed, "jev-latest") else listed)


def test_without_a_telling_profile_a_family_means_the_size_that_was_just_used():
    listing = [Listed("other:1b"), Listed("other:3b"), FOUR]
    assert answering_model("other", listing, "stock", ["other:3b", "other:1b"]).name == "other:3b"
    assert answering_model("other", listing, "stock", ["decider:4b", "other:1b"]) is None


@pytest.mark.parametrize("requested", ["decider", "decider:latest", "decider:2b-q4_k_m"])
def test_offline_an_alias_never_falls_back_to_other_weights(requested):
    assert offline_name(requested, [FOUR, Q8]) is None
    assert offline_name("decider:2b-q4_k_m", [Listed("decider:2b", Q8.source)]) is None


def test_the_two_forms_of_a_source_agree_only_on_one_repository_and_quantisation():
    assert same_source(FILE, f"{REPO}:Q4_K_M")
    assert same_source(f"{REPO}:q4_k_m", FILE)
    for other in (f"{REPO}:Q8_0", Q8.source, FOUR.source, FILE.replace("v11", "v12"), f"{REPO}-tuned:Q4_K_M"):
        assert not same_source(FILE, other)


def test_a_listing_of_any_shape_is_read():
    assert read_listing({"models": {"a": 1}}) == read_listing({"data": []}) == []
    assert read_listing({"models": ["a", {"name": 1}, {"name": "b", "description": None}]}) == [Listed("b")]


@pytest.mark.parametrize(
    ("path", "weights"),
    [
        (
            "/hub/models--Org--model-2b/snapshots/abc123/q4/m.gguf",
            ("hf.co/Org/model-2b", "abc123", "q4/m.gguf"),
        ),
        ("/hub/models--Org--model-2b/snapshots/abc123", ("hf.co/Org/model-2b", "abc123", None)),
        ("/home/someone/tuned.gguf", (None, None, "tuned.gguf")),
    ],
)
def test_weights_are_a_cached_file_a_safetensors_folder_or_a_local_file(tmp_path, path, weights):
    (tmp_path / "ardana-home").mkdir()
    (tmp_path / "ardana-home" / "models.toml").write_text(f'[[model]]\nname = "m"\nsource = "s"\nweights = "{path}"\n')
    assert read_weights("http://127.0.0.1:1", Listed("m", "s")) == Weights(*weights)
    assert read_weights("http://127.0.0.1:1", Listed("m", "another source")) == Weights()
