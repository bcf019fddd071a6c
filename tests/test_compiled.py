"""Kernels on disk: they are found again, never outlive their source, and need no one version of Numba."""

import os
import subprocess
import sys

import pytest

FILES = {
    "constants": "BASE = 1\n",
    "helpers": "from superbracket.compiled import inline\n@inline\ndef more():\n    return 10\n",
    "loops": "from superbracket.compiled import kernel\nfrom .constants import BASE\nfrom .helpers import more\n"
    "@kernel\ndef total():\n    return BASE + more()\n",
}


@pytest.fixture
def package(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, source in FILES.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)
    return tmp_path / "toy"


def run(package, before="", **environment):
    """The kernel's answer in a new process, and whether it came from disk."""
    script = f"{before}\nfrom toy.loops import total\nprint(total(), len(total.stats.cache_hits))"
    command = [sys.executable, "-B", "-c", script]
    answer, hits = subprocess.check_output(command, cwd=package.parent, env=os.environ | environment).split()
    return int(answer), bool(int(hits))


def test_a_kernel_is_compiled_again_when_a_helper_or_a_constant_in_another_file_changes(package):
    assert [run(package), run(package)] == [(11, False), (11, True)]
    (package / "helpers.py").write_text(FILES["helpers"].replace("10", "20"))
    assert run(package) == (21, False)
    (package / "constants.py").write_text("BASE = 2\n")
    assert run(package) == (22, False)


def test_a_later_numba_is_used_through_its_public_cache(package):
    later = "import numba; numba.__version__ = '9.0.0'; import superbracket.compiled as c; assert not c.QUICK_LOADING"
    assert [run(package, later), run(package, later)] == [(11, False), (11, True)]


def test_kernels_run_where_no_cache_can_be_written(package):
    only, blocked = "UserProvidedCacheLocator", str(package / "loops.py" / "cache")
    assert run(package, NUMBA_CACHE_LOCATOR_CLASSES=only, NUMBA_CACHE_DIR=blocked) == (11, False)
