import runpy
import tomllib

import pytest

from pitviper.interfaces import KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_the_generated_tests_pass(cli, tmp_path, monkeypatch, kind):
    assert cli("new-plugin", kind, f"my-{kind}", "--out", tmp_path)[0] == 0
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    (module,) = project["entry-points"]["pitviper"].values()
    monkeypatch.syspath_prepend(tmp_path)
    test = runpy.run_path(str(tmp_path / f"test_{module}.py"))["test_conforms"]
    checks = test.pytestmark[0].args[1]
    assert len(checks) > 5
    for check in checks:
        test(check)
    assert f"my-{kind}" in cli("plugins", "--plugin", tmp_path / f"{module}.py")[1]
    assert kind != "feature" or len((tmp_path / f"{module}.py").read_text().splitlines()) <= 20


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("featur", "mine", "Did you mean 'feature'"),
        ("feature", "../mine", "lower-case words"),
        ("feature", "hog", "taken"),
        ("feature", "mine", "exists already"),
    ],
)
def test_nothing_is_written_on_a_mistake(cli, tmp_path, kind, name, cause):
    (tmp_path / "pyproject.toml").write_text("mine")
    code, _, err = cli("new-plugin", kind, name, "--out", tmp_path)
    assert (code, cause in err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
