"""Answers in words: how strong each is, so that they can be put in order."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Patterns match a whole answer in the form that `plain` gives.
DONT_KNOW = (
    r"(i )?(don'?t|do not) know.*|dk|not sure|unsure|no (opinion|answer|response)|(can'?t|cannot) say|refused"
    r"|(i )?(prefer|would rather|rather) not.*|n/?a|not applicable|does ?n[o']t apply|.*\(n/a\)"
    r"|不知道|不清楚|不[适適]用|不了解|拒[绝絕]回答|不方便透露|\(?跳过\)?|\(空\)"
)
YES = r"yes|y|true|ja|oui|s[ií]|sim|tak|да|是|有|はい|예|checked|selected|ticked"
NO = (
    r"no|n|false|nein|non|n[aã]o|nie|nee|нет|否|不是|[无無]|[没沒]有|いいえ|아니[오요]|unchecked|not selected"
)
TICK = rf"{YES}|x|1|1\.0|[✓✔☑√]"
_NEUTRAL = (
    r"neutral|neither\b.*|undecided|uncertain|indifferent|so[- ]so|average|fair|ok(ay)?|medium|moderate|maybe"
    r"|一般般?|中[立等]?|普通|不[确確]定|[说說]不[好清]|[无無]所[谓謂]|[还還][行可]以?|既不.*"
)
# The first that fits counts, and what is left of the answer is its stem.
_DEGREES = {
    r"not at all|一[点點][也都]不|根本不": -4.0,
    r"not (very|so|too|that|really|much)|不[太大很]|不怎[么麼]": -1.0,
    r"extremely|completely|totally|absolutely|entirely|definitely|完全|[极極][其为]?": 4.0,
    r"very much|very|strongly|highly|非常|十分|特[别別]|[强強]烈": 3.5,
    r"很": 3.0,
    r"mostly|quite|rather|pretty": 1.75,
    r"moderately|fairly|比[较較]|[较較]|基本": 1.5,
    r"somewhat|tend to|partly|partially|probably|有些": 1.0,
    r"slightly|a little|a bit|mildly|有[点點]|稍微": 0.5,
}
_NEGATION = r"^(not |un|dis|in|im|不)"
_OPPOSITES = {
    **dict.fromkeys(["bad", "poor"], "good"),
    **dict.fromkeys(["difficult", "hard"], "easy"),
    **{"low": "high", "small": "large", "negative": "positive", "oppose": "support", "worse": "better"},
    **{
        "false": "true",
        "useless": "useful",
        "差": "好",
        "低": "高",
        "小": "大",
        "反对": "同意",
        "反對": "同意",
    },
}
_EXTREMES = {"excellent": 5.0, "outstanding": 6.0, "terrible": -5.0, "awful": -5.0, "优秀": 5.0}
_FREQUENCIES = (
    r"never|not at all|none of the time|[从從][来來]?[不未没沒]有?",
    r"almost never|very rarely|hardly ever|[几幾]乎不",
    r"rarely|seldom|很少",
    r"occasionally|once in a while|偶[尔爾]",
    r"sometimes|some of the time|有[时時]候?",
    r"(about )?half (of )?the time",
    r"often|frequently|regularly|[经經]常|常常",
    r"very (often|frequently)|usually|most of the time|mostly|[频頻]繁",
    r"almost always|nearly always",
    r"always|all (of )?the time|[总總]是|一直",
)
_PER_YEAR = {"day": 365, "dai": 365, "week": 52, "month": 12, "quarter": 4, "year": 1, "annual": 1}
_PER_YEAR |= {"天": 365, "日": 365, "周": 52, "週": 52, "月": 12, "年": 1}
_COUNTS = {
    "twice": 2,
    "two": 2,
    "other": 2,
    "couple": 2,
    "three": 3,
    "few": 3,
    "several": 3.5,
    "four": 4,
    "six": 6,
}
_COUNTS |= {"两": 2, "三": 3, "几": 3, "多": 3.5}


_OF_DEGREE = (
    r"\b(?:very|strongly|extremely|somewhat|not at "
    r"all|neutral|agree|never|always|poor|excellent|low|high)\b|非常|不"
)


@lru_cache(maxsize=1000)  # the columns of a survey share their answers
def plain(answer: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", answer).casefold().replace("’", "'").split()).rstrip(".!")


def strengths(answers: Iterable[str]) -> dict[str, float]:
    """Those of the answers that lie on one scale, by the reading that places the most."""
    texts = {answer: plain(answer) for answer in answers}
    readings = [
        {answer: scale(text) for answer, text in texts.items()} for scale in (_numbered, _how_often, _rate)
    ]
    degrees = {answer: _degree(text) for answer, text in texts.items()}
    for stem in sorted({stem for stem, _ in degrees.values()}):
        readings.append({answer: level for answer, (own, level) in degrees.items() if own in (stem, "")})
    # "1 - North" and "2 - South" are codes. A numbered scale has bare numbers, or words of degree.
    is_scale = any(text.isdecimal() or re.search(_OF_DEGREE, text) for text in texts.values())
    readings = readings[not is_scale :]
    placed = [{answer: level for answer, level in own.items() if level is not None} for own in readings]
    return max(placed, key=lambda own: (len(set(own.values())), len(own)))


@lru_cache(maxsize=1000)
def _numbered(text: str) -> float | None:
    """As in "1 - Poor", "Agree (4)" or a bare "3" between such."""
    found = re.fullmatch(r"([-+]?\d\d?)(?: ?[-–=.:)(] ?\D*)?|\D+\(([-+]?\d\d?)\)|\D+ ([-+]\d)", text)
    return float(found[1] or found[2] or found[3]) if found else None


@lru_cache(maxsize=1000)
def _how_often(text: str) -> float | None:
    return next((float(place) for place, words in enumerate(_FREQUENCIES) if re.fullmatch(words, text)), None)


@lru_cache(maxsize=1000)
def _rate(text: str) -> float | None:
    """Times a year, as in "twice a week" or "every three months"."""
    if (vague := _how_often(text)) is not None:
        return vague / 10 if vague <= 2 else None
    period = re.search(f"({'|'.join(_PER_YEAR)})", text)
    if period is None or not re.search(r"once|twice|times|every|ly$|[每次]", text):
        return None
    counts = [
        float(word) if word.isdecimal() else _COUNTS[word]
        for word in re.findall(rf"\d+|{'|'.join(_COUNTS)}", text)
    ]
    count = sum(counts) / len(counts) if counts else 1
    is_interval = "every" in text and "times" not in text
    nudge = 1.5 if "more than" in text else 0.6 if re.search("less|almost|nearly", text) else 1
    return _PER_YEAR[period[1]] * nudge * (1 / max(count, 1) if is_interval else count)


@lru_cache(maxsize=1000)
def _degree(text: str) -> tuple[str, float]:
    """What is rated, and how strongly: "very unlikely" is ("likely", -3.5). A neutral answer has no stem."""
    if re.fullmatch(_NEUTRAL, text):
        return "", 0.0
    if text in _EXTREMES:
        return "好" if not text.isascii() else "good", _EXTREMES[text]
    level = 2.0
    for words, degree in _DEGREES.items():
        if (rest := re.sub(rf"^({words})(?![a-z]) ?| ({words})$", "", text, count=1)) != text:
            text, level = rest, degree
            break
    if text in _OPPOSITES:
        return _OPPOSITES[text], -level
    # Words such as important and interested only look negated.
    if (stem := re.sub(_NEGATION, "", text)) != text and not re.match(
        "import|inter|inform|impress|under", text
    ):
        return stem, -level
    return text, level
