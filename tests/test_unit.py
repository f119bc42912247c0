"""Runs each cmocka program under tests/unit."""
import subprocess

import pytest

from harness import BUILD, ROOT, TIMEOUT_S

NAMES = sorted(f"{path.parent.name}-{path.stem}" for path in ROOT.glob("tests/unit/*/*.c"))


@pytest.mark.parametrize("name", NAMES)
def test_unit(name, tmp_path):
    result = subprocess.run([BUILD / "tests" / "unit" / name], cwd=tmp_path, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stdout
    assert "[       OK ]" in result.stdout
