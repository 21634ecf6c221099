import os
import shutil
import subprocess
import sys

from trialbook.commands.project import ROOT

CALLER = """
from trialbook.models.sampling.called import number
from trialbook.models.sampling.compiling import compiled

@compiled
def doubled():
    return 2 * number()
"""
CALLED = "from trialbook.models.sampling.compiling import compiled\n@compiled\ndef number():\n    return {}\n"
RUN = "from trialbook.models.sampling.caller import doubled as d; print(d(), len(d.stats.cache_hits))"


def test_the_cache_is_used_until_a_called_function_in_another_file_changes(tmp_path):
    folder = shutil.copytree(ROOT / "helpers" / "trialbook", tmp_path / "trialbook") / "models" / "sampling"
    (folder / "caller.py").write_text(CALLER)

    def result_and_cache_hits():
        variables = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", RUN], env=variables, text=True).split()

    (folder / "called.py").write_text(CALLED.format(1))
    assert [result_and_cache_hits(), result_and_cache_hits()] == [["2", "0"], ["2", "1"]]
    (folder / "called.py").write_text(CALLED.format(50))
    assert result_and_cache_hits() == ["100", "0"]
