"""What a column's name says about it. Names are compared as lower-case words without accents."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


IDS = _vocabulary("id ids uid uuid guid identifier identifiant identificador matricule ид sku isbn ean ssn")
# These name an ID only beside a thing ("order no") or over distinct values: "atomic number" does not.
NUMBERS = _vocabulary("# no nr num number nummer numero nro key ref serial name phone telephone fax номер")
COUNTERS = _vocabulary("index idx row rownum rownames unnamed line obs seq sno slno rank")
THINGS = _vocabulary(
    """account animal case client cliente customer cust employee emp invoice item kunde member mouse object
    observation order participant passenger patient person player plot product record respondent sample
    specimen student subject ticket transaction user"""
)
CODES = _vocabulary("code cod codigo codice код zip zipcode postcode postal plz fips type typ tipo")
# Whole numbers under these names are codes if they are few: "store" may also hold what was spent there.
KINDS = _vocabulary(
    """batch branch brand campaign categoria categorie category channel city cluster color colour country
    county department dept district division ethnicity fold gender group groupe grupo gruppe industry
    kategorie kind market method mode model occupation office origin province race region religion rep
    replicate sector segment sex shop site source state station status store team territory treatment trial
    ward warehouse zone"""
)
# Best first, for a table that has several.
CLASSES = tuple(
    """class classe clase klasse класс 类别 species especie espece label 标签 target variety cultivar
    diagnosis classification outcome labels classes truth""".split()  # noqa: SIM905
)
MEASURES = _vocabulary(
    """age amount area balance cost count counts depth distance dose duration easting gdp height income length
    mass northing of pay per percent population price profit quantity qty rate rating revenue salary sales
    score size spend spending sum temperature total value visits volume weight width"""
)
YEARS = _vocabulary("year yr jahr baujahr annee ano anno год 年 年份")
CALENDAR = {
    **dict.fromkeys(["month", "mnth", "mes", "mois", "monat"], 12),
    **dict.fromkeys(["weekday", "dow", "dayofweek"], 7),
    **{"hour": 24, "hr": 24, "day": 31, "week": 53, "quarter": 4, "season": 4},
}
TIMES = _vocabulary("timestamp epoch date datetime")
# As loose names, from Qualtrics, SurveyMonkey, LimeSurvey, KoboToolbox, Microsoft Forms and Wenjuanxing.
SURVEY_SIGNS = _vocabulary(
    """responseid respondentid collectorid distributionchannel locationlatitude recordeddate submitdate
    lastpage submissiontime completiontime 提交答卷时间 所用时间 duration(inseconds)"""
)
SURVEY_FIELDS = _vocabulary(
    """startdate enddate starttime endtime start end status responsetype progress finished ipaddress ipaddr
    locationlongitude locationaccuracy userlanguage startlanguage seed datestamp datestarted datesubmitted
    datelastaction interviewtime totaltime qrecaptchascore email emailaddress lastmodifiedtime id uuid index
    submittedby validationstatus 序号 来源 来源详情 来自ip"""
)

# Languages that join words leave only an ending to go by.
_JOINED_ID = re.compile(
    rf"^({'|'.join(THINGS)})(id|no|num|number|key)$|..(nummer|nr)$|[编序学工账番]号$|번호$"
)
_JOINED_CODE = re.compile(r"..code$|代码$|编码$|邮编$|类型$|コード$")
_BRACKETS = re.compile(r"\(.*?\)|\[.*?\]", re.DOTALL)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z]{2})|(?<=\d)(?=ID)")


@lru_cache(maxsize=20_000)
def words_of(name: str) -> tuple[str, ...]:
    """The words of a name, without its units: "CustomerID (new)" gives customer and id."""
    spaced = _WORD_START.sub(" ", _BRACKETS.sub(" ", name[:200]).strip() or name[:200])
    letters = [c for c in unicodedata.normalize("NFKD", spaced) if not "\u0300" <= c <= "\u036f"]
    plain = unicodedata.normalize("NFC", "".join(letters)).casefold()
    return tuple(re.findall(r"[^\W_]+|[#±]", plain)) or ("",)


def loose_name(name: str) -> str:
    """A name without its case and spacing."""
    return re.sub(r"[\s_]+", "", name).casefold()


@dataclass(frozen=True)
class NameHints:
    is_id: bool
    maybe_id: bool  # if the values are distinct
    is_thing: bool  # a bare "patient" or "product"
    is_code: bool
    maybe_code: bool  # if the values are few
    is_measure: bool
    is_year: bool
    is_time: bool
    calendar_limit: int | None  # the highest value, if it is named like a part of a date
    class_rank: int | None  # 0 for the name most like a known class


def hints_of(name: str) -> NameHints:
    words = words_of(name)
    first, last = words[0], words[-1]
    is_measure = not MEASURES.isdisjoint(words)
    is_amount = "per" in words or "of" in words or (first in NUMBERS and len(words) > 2)
    head = first if words[1:2] == ("of",) else last  # "day of week" is a day
    numbered = len(words) == 2 and last in NUMBERS
    return NameHints(
        is_id=last in IDS
        or (first in IDS and not is_measure)
        or (numbered and first in THINGS | KINDS)
        or bool(_JOINED_ID.search(last)),
        maybe_id=not is_measure and (last in NUMBERS or (first in COUNTERS and len(words) <= 2)),
        is_thing=len(words) == 1 and last in THINGS,
        is_code=not is_amount
        and (last in CODES or (first in CODES and not is_measure) or bool(_JOINED_CODE.search(last))),
        maybe_code=last in KINDS and not is_amount and not (is_measure and last != "group"),
        is_measure=is_measure,
        is_year=not YEARS.isdisjoint(words),
        is_time=last in TIMES,
        calendar_limit=CALENDAR.get(head) if head == first or not is_measure else None,
        class_rank=CLASSES.index(last) if last in CLASSES and not is_measure else None,
    )


def survey_metadata(names: Collection[str]) -> set[str]:
    """The columns that a survey tool adds. A list of projects has a status and a start date too."""
    found = {name for name in names if loose_name(name) in SURVEY_SIGNS | SURVEY_FIELDS}
    return found if len(found) >= 3 and SURVEY_SIGNS.intersection(map(loose_name, found)) else set()
