import subprocess
import sys

from helpers import ROOT


def test_the_arm_check_deletes_no_folder_that_it_is_given(tmp_path):
    (tmp_path / "mine").touch()
    done = subprocess.run([sys.executable, ROOT / "tools" / "check_arm.py", tmp_path], capture_output=True, text=True)
    assert "not empty" in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["mine"]
