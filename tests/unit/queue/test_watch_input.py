import pytest
from typer.testing import CliRunner

from rts.watchlist import saved
from rts_services.cli.watch import commands


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_names_on_standard_input_are_one_a_line(tmp_path, monkeypatch, line_end):
    monkeypatch.setenv("RTS_HOME", str(tmp_path))
    names = f"\ufeffAcme{line_end}Café Zenith{line_end}".encode()
    assert CliRunner().invoke(commands, ["add", "-"], input=names).exit_code == 0
    assert [each.name for each in saved(tmp_path)] == ["Acme", "Café Zenith"]
