import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treecompile as tc
from tests.model.trees import chain, models
from treecompile.model import file
from treecompile.model.file import from_json, to_json

STORED = Path(__file__).with_name("format_1.json")
ROWS = pd.DataFrame(
    {
        "age": [30, None, 20, 20, 20],
        "home": ["Rent", "rent", None, "boat", "own"],
        "member": [True, True, True, False, None],
    }
)


def test_a_format_1_file_keeps_opening_with_the_same_answers():
    assert tc.load(STORED).predict(ROWS).tolist() == ["bad", "good", "bad", "bad", "good"]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("default", "penguins"),
        ("balanced", "penguins"),
        ("textbook", "restaurant"),
        ("ensemble", "penguins"),
    ],
)
def test_a_file_saved_by_the_first_release_gives_the_answers_it_gave(name, table):
    saved = Path(__file__).with_name("released") / f"{name}.json"
    rows = Path(__file__).parents[2] / "examples" / f"{table}.csv"
    gave = pd.read_csv(saved.with_suffix(".csv"), dtype=str)
    model = tc.load(saved)
    assert model.predict(rows).tolist() == gave.pop("label").tolist()
    assert model.predict_proba(rows).to_numpy() == pytest.approx(gave.to_numpy(float), abs=1e-15)
    assert from_json(to_json(model)) == model


@settings(max_examples=30)
@given(models())
def test_a_model_survives_saving_and_loading(model):
    assert from_json(to_json(model)) == model


def test_a_very_deep_tree_survives_saving_and_loading():
    assert from_json(to_json(chain(3000))) == chain(3000)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 1', '"format_version": 3', "Upgrade"),
        ("[5, 6]", "[5, 0]", "cycle"),
        ("[5, 6]", "[5, 7]", "absent"),
        ("[5, 6]", "[5, 5]", "2 parents"),
        ('"rule": 4', '"rule": 3', "twice"),
        ("30.5", '"30.5"', "threshold"),
        ('[["rent"]', '[["hut"]', "hut"),
    ],
)
def test_a_hand_edited_file_is_refused_with_the_cause(old, new, cause):
    with pytest.raises(tc.TreecompileError, match=cause):
        from_json(STORED.read_text().replace(old, new))


def test_every_truncation_and_endless_nesting_is_refused():
    text = STORED.read_text().rstrip()
    for damaged in [*(text[:length] for length in range(len(text))), '{"a":' * 200_000]:
        with pytest.raises(tc.TreecompileError, match="not a valid model file"):
            from_json(damaged)


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(file, "MAX_FILE_BYTES", 100)
    with pytest.raises(tc.TreecompileError, match="over the limit"):
        tc.load(STORED)


def places(document):
    pending = [document]
    while pending:
        holder = pending.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                pending.append(holder[key])


VALUES = st.integers(-2, 8) | st.sampled_from(
    [
        None,
        True,
        "",
        "age",
        "leaf",
        "text",
        1e308,
        0.5,
        2**70,
        [],
        {},
        [0],
        [[]],
        "\ud800",
        "delete",
    ]
)


@settings(max_examples=500)
@given(st.lists(st.tuples(st.integers(0, 200), VALUES), min_size=1, max_size=2))
def test_a_mutated_file_is_refused_or_fully_usable(edits):
    document = json.loads(STORED.read_text())
    for position, value in edits:
        found = list(places(document))
        holder, key = found[position % len(found)]
        holder[key] = json.loads(json.dumps(value))
        if value == "delete":
            del holder[key]
    try:
        model = from_json(json.dumps(document))
        labels = model.predict(ROWS)
    except tc.TreecompileError:
        return
    assert set(labels) <= set(model.classes)
    assert tc.show(model) and tc.show(model, rules=True) and tc.diff(model, model).same
    assert from_json(to_json(model)) == model
