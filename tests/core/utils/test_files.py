import errno

import pytest

from pitviper import PitviperError
from pitviper.utils.files import atomic, spreadsheet_text


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, failure):
    target = tmp_path / "report.html"
    target.write_text("old")
    with pytest.raises((PitviperError, KeyboardInterrupt)), atomic(target) as partial:
        partial.write_text("half of the n")
        raise failure
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("report.html", "old")
    ]


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    target, link = tmp_path / "real", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with atomic(link) as partial:
        partial.write_text("new")
    assert (target.read_text(), link.is_symlink()) == ("new", True)
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_formulas_stay_text(text):
    assert spreadsheet_text(text) == f"'{text}"
