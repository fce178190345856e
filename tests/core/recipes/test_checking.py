import json

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError
from pitviper.recipes import read_recipe
from pitviper.recipes.registry import Registry
from pitviper.utils import parsing
from tests import toys

REGISTRY = Registry([toys.FILE])
CLEAN = """\
model: models/new.pitviper
candidate: toy-blobs
feature:
  use: toy-pixels
  size: 10
classifier: {use: toy-means, margin: 0.001}
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, overrides=(), name="mine.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return read_recipe(tmp_path / name, overrides, REGISTRY)

    return write_and_read


def faults(read, *arguments):
    with pytest.raises(PitviperError) as caught:
        read(*arguments)
    return str(caught.value)


def test_every_fault_is_reported_at_once_with_its_place(read):
    message = faults(
        read,
        "candidate: toy-blob\n"
        "feature:\n"
        "  use: toy-colour\n"
        "  size: -3\n"
        "classifier: {use: toy-means, margn: 2}\n"
        "min_scor: 0.4\n"
        "nms: {measure: smaler}\n"
        "candidate: toy-blobs\n",
    )
    expected = [
        ("mine.yaml:1: candidate:", "'toy-blob'", "Did you mean 'toy-blobs'?"),
        ("mine.yaml:2: feature:", "visible band only", "thermal"),
        ("mine.yaml:4: feature.size:", "greater than or equal to 1", "Got -3"),
        ("mine.yaml:5: classifier.margn:", "set to 2", "Did you mean 'margin'?"),
        ("mine.yaml:6: min_scor:", "0.4", "Did you mean 'min_score'?"),
        ("mine.yaml:7: nms.measure:", "'smaler'", "Did you mean 'smaller'?"),
        ("mine.yaml:8: candidate:", "repeated", "mine.yaml:1"),
    ]
    for line, parts in zip(message.splitlines()[1:], expected, strict=True):
        assert all(part in line for part in parts), line


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "key: value"),
        ("- a\n- b", "key: value"),
        ("candidate: [", "Not valid YAML"),
        ("candidate: toy-blobs", "add a feature and a classifier"),
        ("candidate: toy-blobs\nfeature: toy-pixels", "classifier: It is missing"),
        (toys.RECIPE + "then: 3", "Expected a list"),
        (toys.RECIPE + "sensors: {termal: images}", "Did you mean 'thermal'"),
        (toys.RECIPE + "description: !!python/object/apply:os.getcwd []", "takes no tag"),
        ("candidate: toy-pixels", "That is a feature"),
        ("fuser: nothing", "needs detectors"),
        ("extends: absent.yaml", "mine.yaml:1: extends: There is no recipe"),
        ("a:\n  b: 1\n\tc: 2", "mine.yaml:3: This line is indented with a tab"),
        ("a: " + "[" * 5000, "limit"),
        ("a: &a [*a]", "limit"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "limit",
        ),
        ("#" * 200_000, "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_recipe_names_the_cause(read, text, cause):
    assert cause in faults(read, text)


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("10", "010"),
        CLEAN.replace("10", "'10'"),
        CLEAN.replace("  ", "\t").replace(": ", ":\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("models/new.pitviper", '"models\\new.pitviper"'),
        CLEAN.replace(" ", "\xa0"),
        "---\n" + CLEAN,
    ],
)
def test_a_recipe_as_people_type_it_equals_the_clean_one(read, typed):
    assert read(typed).data() == read(CLEAN).data()


def test_extends_merges_and_paths_belong_to_the_file_that_states_them(read, tmp_path):
    read(CLEAN, name="base/base.yaml")
    child = read("extends: base/base.yaml\nclassifier: {margin: 2}\nfeature: toy-pixels")
    assert child.settings.model == tmp_path / "base/models/new.pitviper"
    assert (child.stages[0].feature.size, child.stages[0].classifier.margin) == (10, 2)
    other = read("extends: base/base.yaml\nband: visible\nfeature: toy-colour")
    assert other.stages[0].feature.size == 4


def test_a_cycle_is_named(read, tmp_path):
    (tmp_path / "other.yaml").write_text("extends: mine.yaml")
    assert "mine.yaml -> other.yaml -> mine.yaml" in faults(read, "extends: other.yaml")


def test_overrides_reach_any_key(read):
    text = toys.RECIPE + "then: [{feature: toy-pixels, classifier: toy-means}]"
    recipe = read(text, ["classifier.margin=2", "then.0.feature.size=7", "training.flip=false"])
    assert (recipe.stages[0].classifier.margin, recipe.stages[1].feature.size) == (2, 7)
    assert not recipe.training.flip
    assert "--set: feature.sise: Unknown key" in faults(read, text, {"feature.sise": 1})
    assert "KEY=VALUE" in faults(read, text, ["margin"])


def test_a_detector_of_a_fused_recipe_can_be_changed_or_replaced(read, tmp_path):
    read(CLEAN, name="a.yaml")
    read(toys.RECIPE, name="b.yaml")
    text = "detectors: {one: a.yaml}\nfuser: late"
    changed = read(text, ["detectors.one.feature.size=3"]).detectors["one"]
    assert (changed.stages[0].feature.size, changed.settings.model.name) == (3, "new.pitviper")
    replaced = read(text, [f"detectors.one={tmp_path / 'b.yaml'}"]).detectors["one"]
    assert (replaced.stages[0].feature.size, replaced.settings.model) == (4, None)


@pytest.mark.parametrize("name", REGISTRY.recipe_names)
def test_built_ins_resolve_to_themselves_and_fit_the_schema(cli, read, name):
    code, resolved, _ = cli("check", name, "--resolved")
    assert code == 0
    assert read(resolved).data() == read_recipe(name).data()
    validator = jsonschema.Draft202012Validator(json.loads(cli("plugins", "--schema")[1]))
    validator.validate(yaml.safe_load(resolved))
    validator.validate(yaml.safe_load(cli("recipes", name)[1]))
    assert not validator.is_valid({"feature": {"use": "hog", "no_such_key": 1}})


def test_a_password_is_shown_neither_in_faults_nor_when_resolved(cli, tmp_path):
    recipe = tmp_path / "camera.yaml"
    for key in ("source", "sorce"):
        sensor = f"{{use: video, {key}: 'rtsp://me:hunter2@127.0.0.1/'}}"
        recipe.write_text(f"{toys.RECIPE}sensors:\n  thermal: {sensor}")
        _, out, err = cli("check", recipe, "--resolved", "--plugin", toys.FILE)
        assert "127.0.0.1" in out + err
        assert "hunter2" not in out + err


WORDS = [*CLEAN.split(), "then", "detectors", "fuser", "sensors", "extends", "use", "band", "late"]
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from([w.strip(":{},") for w in WORDS]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([w.strip(":{},") for w in WORDS]), inner, max_size=4)
    ),
)


@given(VALUES)
def test_any_data_ends_in_a_recipe_or_our_own_error(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "random.yaml"
    for key in ("then", "detectors", "sensors", "extends", "feature", "band", "training"):
        path.write_text(json.dumps(yaml.safe_load(toys.RECIPE) | {key: value}))
        try:
            assert read_recipe(path, registry=REGISTRY).data()["candidate"]["use"] == "toy-blobs"
        except PitviperError as error:
            assert "random.yaml" in str(error)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e9, 1e9), st.lists
    )
)
def test_parsing_agrees_with_json(value):
    assert parsing.parse(json.dumps(value), None).data == value
