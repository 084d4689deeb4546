"""The everyday words of the supported languages, and of those that are most easily taken for them.

A model of letter sequences has little to go on in a short text, where "ich hab" settles the matter.
foreign_words.txt is model-written: on each line a language's code, a tab, and its words in lower case. Its
English words are those that english.txt leaves out for being commoner in another language, such as "die".
"""

from collections.abc import Set
from functools import cache
from importlib.resources import files


@cache
def languages_by_word() -> dict[str, list[str]]:
    """For each listed word, the languages that have it."""
    languages: dict[str, list[str]] = {}
    for line in files("rts.text").joinpath("foreign_words.txt").read_text(encoding="utf-8").splitlines():
        code, *words = line.split()
        for word in words:
            languages.setdefault(word, []).append(code)
    return languages


@cache
def only_foreign_words() -> Set[str]:
    """Those that are listed, and not as English, in order. They may still be in english.txt."""
    listed = languages_by_word().items()
    return {word: codes for word, codes in listed if len(word) > 1 and "en" not in codes}.keys()
