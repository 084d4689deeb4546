"""What trafilatura mistakes for a short page's main text: consent banners, comment threads and notices."""

import itertools
import re
from typing import Any

# In characters. A longer text is no notice, whatever it says.
MAX_NOTICE = 1_500
# What must be left beside a notice, and what must come before a thread, to count as a post.
MIN_POST, MIN_SENTENCE = 300, 20

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BANNER_NAME = re.compile(
    r"consent|gdpr|onetrust|cookiebot|didomi|usercentrics|\bcc-(window|banner)|\bcmp\b"
    r"|(cookies?|privacy)[-_]?(banner|bar|law|notice|notification|popup|modal|dialog|message|wall|warning)"
)
_BANNER_TEXT = re.compile(
    r"(?i)\W*(we (value|respect|care about) your privacy"
    r"|(we|(this|our) (web)?site)( and [^.]{1,50})? uses? (\w+ )?cookies)"
)
_BANNER_BUTTON = re.compile(r"(?i)\W*(i )?(accept|agree|allow|got it|ok(ay)?|understand)\b.{0,20}")
_BANNER_SUBJECT = re.compile(r"(?i)cookie|consent|privacy|partners")
_THREAD_NAME = re.compile(
    r"(?!(has|no|with|show|review)[-_])([a-z]+[-_])?"
    r"(comments?|responses|repl(y|ies)|reactions|webmentions|discussion|disqus|talkback|thread)"
    r"([-_]?(area|list|section|thread|wrapper|container))?"
)
_THREAD_HEADING = re.compile(
    r"(?i)\W*((\d+|one|readers?\W*s?|user|your|top|leave a|join the) )?"
    r"(comments?|responses?|repl(y|ies)|reactions|webmentions|discussion|conversation|feedback)"
    r"( \(\d+\)| (to|on) [“\"].*)?\W*|\W*(\d+|one) thoughts? on .*|what readers say"
)
# These count only as a whole sentence or heading, since a complaint may well mention one.
_STATUSES = (
    r"(page |file )?not found|access (is )?(denied|restricted)|(?<=\d\W)(forbidden|gone|unauthorized)",
    r"error \d{3,4}|[45]0\d|(internal )?server error|bad gateway|gateway time-?out|too many requests",
    r"(service|site|page|content) (\w+ly )?unavailable|((web)?site )?(is )?(down for|under) maintenance",
    r"something went wrong|just a moment|attention required|are you a (robot|human)",
    r"(log-?in|sign-?in|subscription) required|(members|subscribers) only",
)
_PHRASES = (
    # Errors
    r"\b(th(e|is|at)|requested) (page|url)( (you|that|requested)\b[^.]{0,40})? (\w+ ?)?(not|n.t|no longer) "
    r"(be )?(found|exist|available)",
    r"\bwe (can.?t|cannot|could ?n.t|could not) (seem to )?find (that\.|th(e|at|is) page|what you)",
    r"\b(we.re|we are) (\w+ly )?(down for|undergoing|performing) (\w+ )?maintenance",
    r"\b(this|our) (page|post|(web)?site) (is|has been) (\w+ly )?(unavailable|removed|deleted|suspended)",
    r"(^|[.!?] )an? (\w+ )?error (has )?occurred|please (try again|refresh|come back|complete the)",
    # Blocks
    r"\byou(r [\w ]{1,15})?( have| has|.ve) been (\w+ly )?blocked|you do(n.t| not) have permission",
    r"\byou (must|need to) be (logged|signed) in|detected unusual traffic",
    r"(verify|verifying|confirm|prove) (that )?you( are|.re) (a )?(human|not a (ro)?bot)",
    r"(enable|turn on|requires|work (\w+ )?without) javascript|javascript (is|must be) (dis|en|requ|off|not)",
    r"checking your browser|your browser is (not supported|out of date)|(disable|turn off) your ad.?block",
    # Paywalls
    r"(^|[.!?] |please )(subscribe|sign in|log in|register)\b[^.]{0,30} (to|for) (cont|keep|read|unl|full)",
    r"\b(for|to) (\w+ )?(subscribers|members) only",
    r"(only|reserved|exclusive) (\w+ )?(for|to) (\w+ )?subscribers",
    r"(subscriber|member)s?-only (story|article)|this (story|article) is for (\w+ )?(subscribers|members)",
    r"already a subscriber|you(.ve| have) (reached|read|used) [^.]{0,40}(articles?|stories)",
)
_NOTICE = re.compile(
    rf"(^|[.!:,|–-] )(error |http )?(\d{{3}}\W{{1,3}})?({'|'.join(_STATUSES)})( error)?($|[.!?…:]| [|–(-])|"
    + "|".join(_PHRASES),
    re.IGNORECASE,
)
# A notice speaks as "we" and to "you", and says "I" only in a question or on a check box.
_SITE = re.compile(r"(?i)\b(we|our|your?|sorry|please)\b")
_PERSONAL = re.compile(r"\b(I|[Mm]y)\b(?!.{0,3}m (not a robot|human))[^.!?\n]*+(?!\?)")


def remove(tree: Any) -> None:
    """Take menus, the footer, banners and threads out of a parsed page."""
    heading = tree.find(".//h1")
    around_heading = [] if heading is None else list(heading.iterancestors())
    for element in around_heading:
        # trafilatura would drop it, and the post with it.
        if element.tag in ("aside", "form", "footer", "figure"):
            element.tag = "div"
    landmarks = tree.xpath("//body | //main | //*[@role='main']")
    protected = {*around_heading, *landmarks, *(a for mark in landmarks for a in mark.iterancestors())}
    unwanted, after_post = tree.xpath("//nav | //body/footer"), False
    for element in tree.iterfind("body//*"):
        if element is heading:
            after_post = False
        if banner := _banner(element):
            unwanted += banner
        elif after_post and (thread := _thread(element)):
            unwanted += thread
        elif not after_post and element.tag in ("p", "div"):
            text = (element.text_content() if element.tag == "p" else element.text or "").strip()
            after_post = len(text) >= MIN_SENTENCE and any(stop in text for stop in ".!?。")
    for element in dict.fromkeys(unwanted):
        if element not in protected:
            element.drop_tree()


def _names(element: Any) -> list[str]:
    """Its id and classes, less those with which blogs mark a post's subjects."""
    names = f"{element.get('id', '')} {element.get('class', '')}".lower().split()
    return [name for name in names if not name.startswith(("tag-", "category-"))]


def _banner(element: Any) -> list[Any]:
    if element.tag == "dialog" or element.get("role") in ("dialog", "alertdialog"):
        return [element]
    if _BANNER_NAME.search(" ".join(_names(element))):
        return [element]
    is_button = element.tag in ("button", "a") and _BANNER_BUTTON.fullmatch(element.text_content().strip())
    for box in itertools.islice(element.iterancestors(), 3 if is_button else 0):
        # The banner is the nearest box around its button that starts with the subject.
        texts = (text for text in itertools.islice(box.itertext(), 20) if len(text.strip()) >= MIN_SENTENCE)
        if _BANNER_SUBJECT.search(next(texts, "")):
            return [box]
    return [element] if _BANNER_TEXT.match(element.text or "") else []


def _thread(element: Any) -> list[Any]:
    if element.get("itemtype", "").endswith("/Comment") or (
        element.tag not in ("span", "a") and any(map(_THREAD_NAME.fullmatch, _names(element)))
    ):
        return [element]
    if element.tag not in _HEADINGS or not _THREAD_HEADING.fullmatch(element.text_content()[:200].strip()):
        return []
    below = [
        *itertools.takewhile(lambda e: e.tag not in _HEADINGS or e.tag > element.tag, element.itersiblings())
    ]
    # Plain paragraphs under such a heading are a section of the post.
    return [element, *below] if below and below[0].tag != "p" else []


def without_notices(text: str, headings: list[str]) -> str | None:
    """The text less any lines about an error, a block or a paywall. None if the page is only about that."""
    if len(text) > MAX_NOTICE:
        return text
    headings = [" ".join(heading[:200].split()) for heading in headings]
    lines = text.split("\n")
    rest = "\n".join(line for line in lines if not _is_notice(line))
    if _PERSONAL.search(rest):
        return rest
    if any(map(_is_notice, headings)):
        return None
    before = itertools.takewhile(lambda line: not _is_notice(line), lines)
    began = any(
        len(line) >= 2 * MIN_SENTENCE and line not in headings and not _SITE.search(line) for line in before
    )
    return rest if began or rest == text or len(rest) >= MIN_POST else None


def _is_notice(line: str) -> bool:
    return bool(_NOTICE.search(line)) and not _PERSONAL.search(line)
