"""Names the language of a text. It is taken to be other than English only on good evidence.

Most English is recognised by its words alone. The rest goes to py3langid, a naive Bayes model of byte
n-grams, which is slow to load and so is loaded only then. Everyday words add to what it says.
The thresholds were chosen on the training corpora.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

from rts.records import Span
from rts.tables import Tokens
from rts.text.characters import TAG
from rts.text.english import FOREIGN_SHARE, common_words, has_other_script, plainly_english
from rts.text.foreign_words import languages_by_word, only_foreign_words
from rts.text.languages import NAMES, SUPPORTED
from rts.text.tokens import split_all

# A longer text is judged by evenly spaced samples that add up to this many characters.
_LONGEST, _SAMPLES = 20_000, 20
# A translation is looked for in texts of up to that length and this many sentences.
_MOST_SENTENCES = 300
# The share of a sentence's letters that must be in common English words for it to need no detector.
_PLAINLY_ENGLISH = 0.55
# Names are left out of that share, if at least this share of the words remains.
_LEAST_UNNAMED = 0.5
# How many of the commonest words count as everyday ones, which brand names seldom are.
_EVERYDAY_WORDS = 500
# The odds against English at which text in Latin letters is foreign. The second is for what may be a name.
_FOREIGN_ODDS, _FOREIGN_ODDS_OF_NAME = 6, 400
# A lone word of up to this many unaccented letters hardly ever gets such odds, so it needs no detector.
_SHORT_WORD = 9
# An everyday foreign word of this many letters is no part of a name, as "de" or "los" may be.
_TELLING_WORD = 4
# The odds needed are multiplied by this, to the power of the share of common English words.
_ENGLISH_WORDS_ODDS = 3_000
# The share of letters in another script at which a text is foreign: with everyday English words, and without.
_OTHER_SCRIPT, _OTHER_SCRIPT_AFTER_NAME = 0.5, 0.15
# Beside everyday English words, one word of up to this many characters in another script is a name.
_NAME_CHARACTERS = 6
# A translation is about half of a text. Less English than the first share is a quotation in a foreign text,
# and more than the second is an English text with a foreign quotation.
_LEAST_TRANSLATED, _MOST_TRANSLATED = 0.35, 0.75

# The detector takes all its languages to be equally common, so it sees rare ones in names and slang.
_WIDESPREAD = "bg bn cs da el fa fi he hi hr hu ko ms no pl ro sk sv th tl uk ur vi"
_PRIOR_OF_WIDESPREAD, _PRIOR_OF_OTHERS = 0.3, 0.1  # Against a supported language
# Each everyday word of a language multiplies its odds by this. The words of a long text share a few votes.
_WORD_ODDS, _MOST_VOTES = 6, 15
_LEAST_PROBABILITY = 1e-300  # The detector's can round to zero.

# Chinese and Japanese put no space after a link, a handle or a hashtag.
_NOT_PROSE = re.compile(rf"(?:(?:https?)?://|www\.)[!-~]+|[@#][^\W\u3040-\u9fff]+|<{TAG}|&#?\w+;")
_LETTERS = "A-Za-zÀ-ÖØ-öø-ʯ\u1e00-\u1eff"
_LATIN = f"[{_LETTERS}][{_LETTERS}\u0300-\u036f]*"  # Letters, with any accents
_LATIN_WORD = re.compile(f"{_LATIN}(?:'{_LATIN})*")
_STRETCHED = re.compile(r"(.)\1\1+")
_MARKER = r"[(\[](?:translated (?:by|from|with) [\w ]{1,30}|original|english|translation)[)\]]"
_LABEL = r"\b(?:english translation|english|translation|original) ?:"
_END = r"[.!?](?=\s)|[。！？)\]]+|<br ?/?>|\s[-/|\u2013—]{1,3}\s"
# A sentence runs to a stop, a bracket, a separator such as " / ", or a marker of translation.
# None of those starts inside a word, so the search goes from word to word.
_SENTENCE = re.compile(
    rf"(?P<marker>{_MARKER}|{_LABEL})|\S\w*+(?:.\w*+)*?(?:{_END}|(?=[(\[]|{_LABEL})|$)",
    re.IGNORECASE | re.MULTILINE,
)


class Language(NamedTuple):
    """A text's language, and the parts of it that can be judged as English."""

    code: str | None  # ISO 639-1, or None when there is no telling
    english: list[Span]  # All of the text; none if it is foreign; or some if it comes with a translation

    def keep_english(self, text: str) -> str:
        """The text with everything but its English parts blanked, so that offsets stay the same."""
        kept = ""
        for start, end in self.english:
            kept = kept.ljust(start) + text[start:end]
        return kept.ljust(len(text))


def identify_all(texts: Sequence[str], tokens: Tokens) -> dict[int, Language]:
    """By row, the language of each text that is not English from start to end. Never raises.

    `tokens` is `split(texts)`, with any options. No answer depends on those or on the other texts.
    """
    languages = {}
    for row, (text, plain) in enumerate(zip(texts, plainly_english(texts, tokens).tolist(), strict=True)):
        if (not plain or "(Translated" in text) and (found := _identify(text)) != ("en", [(0, len(text))]):
            languages[row] = found
    return languages


def foreign_languages(texts: Sequence[str]) -> list[str | None]:
    """For each text, its ISO 639-1 code if it is not English and has no English translation, else None."""
    found = identify_all(texts, split_all(texts))
    codes = {row: code for row, (code, english) in found.items() if not english}
    return [codes.get(row) for row in range(len(texts))]


def _identify(text: str) -> Language:
    """The language of a text that is not plainly English. With its English translation, it is English."""
    if len(text) <= _LONGEST and (parts := _english_parts(text)):
        return Language("en", parts)
    code = _code(*_words(_sample(text)))
    return Language(code, [(0, len(text))] if code in ("en", None) else [])


def _sample(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    starts = range(0, len(text), len(text) // _SAMPLES)[:_SAMPLES]
    return " ".join(text[start : start + _LONGEST // _SAMPLES] for start in starts)


def _english_parts(text: str) -> list[Span]:
    """What to judge in a text of several sentences, enough of them English. Otherwise nothing."""
    sentences = [match for match in _SENTENCE.finditer(text) if not match["marker"]]
    if not 1 < len(sentences) <= _MOST_SENTENCES:
        return []
    words = [_words(sentence[0]) for sentence in sentences]
    sizes = [_size(latin + other) for latin, other in words]
    plain = [not other and _is_plain(latin) for latin, other in words]
    if sum(compress(sizes, plain)) > _MOST_TRANSLATED * sum(sizes):
        return [(0, len(text))]  # Whatever the other sentences are, so they need no detector.
    codes = ["en" if is_plain else _code(*its) for is_plain, its in zip(plain, words, strict=True)]
    if set(codes) <= {"en", None}:
        return []  # Sentences that are too short to tell apart may still be foreign together.
    share = sum(compress(sizes, (code == "en" for code in codes))) / sum(sizes)
    if share < _LEAST_TRANSLATED:
        return []
    return _english_runs(sentences, codes) if share <= _MOST_TRANSLATED else [(0, len(text))]


def _english_runs(sentences: list[re.Match[str]], codes: list[str | None]) -> list[Span]:
    """The runs of English sentences. One of no language, such as emoji, goes with the one before."""
    runs: list[Span] = []
    current = next(filter(None, codes))
    for sentence, code in zip(sentences, codes, strict=True):
        continues = bool(runs) and current == "en"
        current = code or current
        if current == "en":
            runs.append((runs.pop()[0] if continues else sentence.start(), sentence.end()))
    return runs


def _code(latin: list[str], other: list[str]) -> str | None:
    """The language of words that are taken to be in only one."""
    if other and _is_mainly(other, latin):
        return _detect(other, but="en")[0]
    return _latin_code(latin) if latin else None


def _is_mainly(other: list[str], latin: list[str]) -> bool:
    """Whether the words in other scripts are the message, and those in Latin letters only names."""
    share = _size(other) / _size(other + latin)
    everyday = [word for word in latin if _is_common(word, _EVERYDAY_WORDS)]
    # Beside an unknown word, capitalised everyday words are part of a product's name.
    if not everyday or (everyday != latin and all(word.istitle() for word in everyday)):
        return share > _OTHER_SCRIPT_AFTER_NAME
    return share > _OTHER_SCRIPT and (len(other) > 1 or len(other[0]) > _NAME_CHARACTERS)


def _latin_code(words: list[str]) -> str | None:
    """The language of words in Latin letters."""
    if _is_plain(words):
        return "en"
    one_word = len({word.lower() for word in words}) == 1
    listed = _foreign_words(words)
    if one_word and len(words[0]) <= _SHORT_WORD and words[0].isascii() and not listed:
        return None
    likeliest, log_odds = _detect(words)
    may_be_name = one_word or all(not word.islower() or _is_common(word) for word in words)
    is_telling = any(len(word) >= _TELLING_WORD for word in listed)
    needed: float = _FOREIGN_ODDS_OF_NAME if may_be_name and not is_telling else _FOREIGN_ODDS
    # Beside "ich", "was" is no sign of English.
    shared = {word for word in words if listed and likeliest in languages_by_word().get(word.lower(), ())}
    needed *= _ENGLISH_WORDS_ODDS ** _english_share(words, but=shared)
    return likeliest if likeliest == "en" or log_odds > math.log(needed) else None


def _is_plain(words: list[str]) -> bool:
    """Whether these are common English words. Capitalised ones may be names, which are no evidence."""
    common = _commonest(None)  # Most words are in it as they stand, which is quicker to ask.
    uncommon = [word for word in words if word not in common and not _is_common(word)]
    names = [word for word in uncommon if not (word.islower() or word.isupper())]
    letters = _letters(words)
    english = letters - _letters(uncommon)
    if len(words) - len(names) >= _LEAST_UNNAMED * len(words):
        letters -= _letters(names)
    is_english = english / (letters or 1) >= _PLAINLY_ENGLISH
    return is_english and len(_foreign_words(words)) < FOREIGN_SHARE * len(words)


def _foreign_words(words: list[str]) -> list[str]:
    """Those that are everyday words of another language and not of English. Names are left out."""
    listed = only_foreign_words()
    return [
        word.lower()
        for place, word in enumerate(words)
        if word.lower() in listed and not (place and word.istitle()) and not _is_common(word)
    ]


def _words(text: str) -> tuple[list[str], list[str]]:
    """The words of the prose: those in Latin letters, and those in other scripts."""
    prose = unicodedata.normalize("NFKC", _NOT_PROSE.sub(" ", text)).replace("’", "'")
    prose = _STRETCHED.sub(r"\1\1", prose)
    latin = _LATIN_WORD.findall(prose)
    if not has_other_script(prose):
        return latin, []
    # Many scripts write vowels as combining marks, which regular expressions do not count as letters.
    rest = "".join(c if unicodedata.category(c)[0] in "LM" else " " for c in _LATIN_WORD.sub(" ", prose))
    return latin, [word for word in rest.split() if _is_word(word)]


def _is_word(letters: str) -> bool:
    """A lone letter of another alphabet is a symbol or part of a drawn face, but an ideograph is a word."""
    return letters[0].isalpha() and (len(set(letters)) > 1 or "\u4e00" <= letters[0] <= "\u9fff")


def _letters(words: list[str]) -> int:
    return len("".join(words))


def _size(words: list[str]) -> int:
    """The length in letters. A Chinese, Japanese or Korean character says about as much as three."""
    return _letters(words) + 2 * _letters([word for word in words if word >= "\u3040"])


def _english_share(words: list[str], but: Container[str]) -> float:
    """The share of the letters that are in common English words."""
    return _letters([word for word in words if _is_common(word) and word not in but]) / (_letters(words) or 1)


def _is_common(word: str, count: int | None = None) -> bool:
    """Whether it is among the `count` commonest English words, or anywhere in their list."""
    return word.lower().replace("'", "") in _commonest(count)


@cache
def _commonest(count: int | None) -> frozenset[str]:
    return frozenset(map(bytes.decode, common_words()[:count]))


def _detect(words: list[str], but: str | None = None) -> tuple[str, float]:
    """The likeliest language that has an ISO 639-1 code, except `but`, and its log odds against English."""
    votes = Counter(code for word in words for code in _votes(word.lower()))
    per_vote = math.log(_WORD_ODDS) * min(_MOST_VOTES / len(words), 1)
    ranked = _detector().rank(" ".join(words).lower())
    # With no votes, a language cannot overtake one that is this much more probable.
    least = _PRIOR_OF_OTHERS * next(share for code, share in ranked if code in NAMES and code != but)
    scores = {
        code: math.log(probability * _prior(code) + _LEAST_PROBABILITY) + votes[code] * per_vote
        for code, probability in ranked
        if (probability >= least or code in votes or code == "en") and code in NAMES
    }
    likeliest = max((code for code in scores if code != but), key=scores.__getitem__)
    return likeliest, scores[likeliest] - scores["en"]


def _votes(word: str) -> list[str]:
    """The languages in which this is an everyday word. One that English shares with another says nothing."""
    others = languages_by_word().get(word, [])
    if not _is_common(word):
        return others
    return ["en"] if not others and _is_common(word, _EVERYDAY_WORDS) else []


def _prior(code: str) -> float:
    return 1 if code in SUPPORTED else _PRIOR_OF_WIDESPREAD if code in _WIDESPREAD else _PRIOR_OF_OTHERS


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
