import subprocess
import sys
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import pytest

from pitviper import PitviperError
from pitviper.recipes import registry
from tests import toys

FEATURE = "from tests.toys import Pixels\nclass Mine(Pixels):\n    name = 'mine'\n"


@pytest.fixture
def with_packages(tmp_path, monkeypatch):
    """A registry of packages given as {name: the source of its module}."""

    def make(**sources):
        entries = []
        for package, source in sources.items():
            module = f"{package}_{tmp_path.name}"
            (tmp_path / f"{module}.py").write_text(source)
            entry = EntryPoint(package, module, "pitviper")
            dist = SimpleNamespace(name=package)
            entries.append(SimpleNamespace(load=entry.load, value=module, dist=dist))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(registry, "entry_points", lambda group: entries)
        return registry.Registry()

    return make


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("raise SystemExit('no licence')", "no licence"),
        ("import pitviper\n@pitviper.hookimpl\ndef pitviper_plugin(): ...", "unknown hook"),
        (
            "import pitviper\nclass F(pitviper.Feature):\n  name = 'f'",
            "does not implement describe",
        ),
        ("x = 1", "offers nothing"),
    ],
)
def test_a_broken_package_is_reported_and_stops_no_other(with_packages, source, cause):
    found = with_packages(broken=source, sound=FEATURE)
    assert found.find("feature", "mine").package == "sound"
    with pytest.raises(PitviperError, match=f"package broken.*{cause}"):
        found.find("feature", "theirs")


def test_one_name_from_two_packages_names_both(with_packages):
    with pytest.raises(PitviperError, match="both first and second"):
        with_packages(first=FEATURE, second=FEATURE).find("feature", "mine")


def test_the_hook_decides_what_a_module_offers(with_packages):
    hook = "import pitviper\n@pitviper.hookimpl\ndef pitviper_plugins():\n    return [Pixels]\n"
    assert with_packages(chosen=FEATURE + hook).names("feature") == ["toy-pixels"]


def test_every_built_in_loads():
    assert registry.installed().failures == []
    assert registry.installed().clashes() == []


def test_a_loose_file_is_offered_only_where_it_is_named(cli):
    assert "toy-pixels" in cli("plugins", "--plugin", toys.FILE)[1]
    assert "toy-pixels" not in cli("plugins")[1]
    code, _, err = cli("plugins", "--plugin", "absent.py")
    assert (code, "absent.py" in err) == (2, True)


def test_a_plugin_is_described_from_its_declaration(cli):
    out = " ".join(cli("plugins", "toy-pixels", "--plugin", toys.FILE)[1].split())
    assert "feature toy-pixels, from toys.py" in out
    assert "size integer >= 1 4 The side of the crop." in out


@pytest.mark.parametrize(
    ("command", "also"), [("--help", ["numpy"]), ("plugins", []), ("recipes", [])]
)
def test_listing_imports_nothing_heavy(command, also):
    script = f"import sys; from pitviper.cli import run; run([{command!r}]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    imported = set(done.stdout.splitlines()[-1].split())
    assert "pitviper.cli" in imported
    assert not imported & {"numba", "cvxpy", "sklearn", "torch", "scipy", "matplotlib", *also}
