import pytest
from click.testing import CliRunner

from fitsheet.cli import commands


@pytest.fixture
def fitsheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fitsheet(*arguments, status=0):
        result = CliRunner().invoke(commands, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return fitsheet
