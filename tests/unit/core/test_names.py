import subprocess
import sys

import pytest

from rts.names import folded_name, name_of, spellings_of


@pytest.mark.parametrize(
    ("target", "name", "spellings"),
    [
        ("Acme", "Acme", ["Acme"]),
        (" Acme Air | AA ||acme.com| ", "Acme Air", ["Acme Air", "AA", "acme.com"]),
        ("|AA", "", ["AA"]),
        ("", "", []),
    ],
)
def test_a_target_is_a_name_and_its_aliases(target, name, spellings):
    assert (name_of(target), spellings_of(target)) == (name, spellings)


def test_the_key_ignores_case_and_aliases():
    assert folded_name(" Straße |road") == folded_name("STRASSE") == "strasse"


def test_checking_a_target_does_not_import_numpy():
    program = "import sys, rts.records, rts.names; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
