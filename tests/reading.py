"""Fixtures that load text as a file."""

import pytest

from fitsheet.errors import FitsheetError
from fitsheet.load.workplace import Workplace
from loading import MODEL, loaded


@pytest.fixture
def read(tmp_path):
    """`read(content, model, **data_settings)` loads text or bytes as a file."""

    def read(content, model=MODEL, sections=None, name="sales.csv", **data):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return loaded(tmp_path, {"path": name, **data}, model, **(sections or {}))

    return read


@pytest.fixture
def refusal(read):
    """The message with which `read` is refused."""

    def refusal(*arguments, **settings):
        with pytest.raises(FitsheetError) as caught:
            read(*arguments, **settings)
        assert caught.value.exit_status == 2
        return str(caught.value)

    return refusal


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a file of a few thousand rows take the path of a very large one."""
    monkeypatch.setattr(Workplace, "piece_size", 8_000)
