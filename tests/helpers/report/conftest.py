import os
from pathlib import Path

import pytest

from trialbook.commands import report as report_command


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    if folder := os.environ.get("TRIALBOOK_DATA"):
        monkeypatch.setenv("TRIALBOOK_DATA", str(Path(folder).resolve()))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report_command, "site_address", lambda: None)
