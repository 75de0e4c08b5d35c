"""The usual names of columns, and the usual spellings of cells."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

from recsql.settings import MAX_RATING, Reading, Scale

_USERS = (
    "user customer reviewer critic person rater respondent member reader viewer listener "
    "participant student client visitor account profile player"
)
_ITEMS = (
    "item movie product book film show album song track place business restaurant anime game "
    "joke recipe article course hotel beer wine video app"
)


def _id_names(words: str, short: str, weak: str) -> list[set[str]]:
    first, *others = words.split()
    endings = ("name", "title", "key", "code", "no", "number", "idx", "index")
    return [
        {f"{first}id", f"{first}ids", f"id{first}"},
        {first, f"{first}s"},
        {f"{word}id" for word in others} | set(short.split()),
        set(others),
        {word + ending for word in [first, *others] for ending in endings},
        *({word} for word in weak.split()),
    ]


# For each role, groups of names from the surest down. Two columns in one group are ambiguous.
NAMES = {
    "user": _id_names(_USERS, "uid", "email emailaddress name yourname fullname"),
    "item": _id_names(_ITEMS, "iid asin isbn sku", "parentasin title name"),
    "rating": [
        {"rating", "ratings"},
        {"score", "stars", "overall", "rate", "starrating", "grade", "vote"},
        {
            word + ending
            for word in [*_ITEMS.split(), "user", "my", "your", "review", "overall"]
            for ending in ("rating", "score")
        }
        | {"ratingvalue", "reviewoverall"},
        {"value"},
    ],
    "time": [
        {name}
        for name in re.findall(
            r"\w+",
            "ratedat timestamp unixreviewtime unixtimestamp unixtime ratingtimestamp datetime "
            "ratingdate daterated ratedon reviewdate updatedat createdat submittedat date time "
            "reviewtime completiontime ts tstamp",
        )
    ],
}
ALL_NAMES = {"id"}.union(*(group for groups in NAMES.values() for group in groups))

MISSING: tuple[str, ...] = (
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "null",
    "none",
    "nil",
    "<na>",
    "#n/a",
    "\\n",
    "nat",
)
MISSING += ("?", ".", "-", "--", "---", "–", "—")

# These patterns are read by Python and by DuckDB alike.
TOTALS = r"(?i)^ *(grand |sub)?(totals?|sum|average|avg|mean|median|count)( rating)?:? *$"
# One cell that holds a whole row: "p1;A;4" in a file of commas.
OTHER_DELIMITER = r"^[^#].*[,;|\t:] ?.*[,;|\t] ?-?[0-9]|::.*::|^[^ #]+ +[^ ]+ +-?[0-9.]{1,4}( |$)"
# "1,000" may be one or a thousand, so a comma is no decimal mark before exactly three digits.
_NUMERAL = r"[-−+]?(?:[0-9]+(?:\.[0-9]*|,(?:[0-9]{1,2}|[0-9]{4,}))?|[.,][0-9]{1,2}|0,[0-9]{3})"
_LABEL = r" *(?:stars?|points?|pts?|%|★|\*)|(?: +[-–:=] *|[-–:=] +| *\()[^0-9 ][^0-9]*"
_OUT_OF = r" *(?:/|of|out of) *{}(?:\.0)?(?: *stars?)?"
_ANY_NUMBER = re.compile(f"(?i)({_NUMERAL})(?:{_LABEL}|{_OUT_OF.format('([0-9]+)')})?")


def plain(heading: str) -> str:
    """A heading without case, punctuation and remarks: "User-ID (anonymous)" is "userid"."""
    return re.sub(r"\(.*\)|:(token|float)$|[\W_]", "", heading.lower())


def as_text(value: object) -> str:
    """A Python value as a cell: 196, 196.0 and Decimal("196.00") are all "196"."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Real | Decimal) or type(value).__name__ in ("bool", "bool_"):
        with suppress(ValueError, OverflowError):
            if value == (whole := int(value)):  # type: ignore[call-overload]
                return str(whole)
    return format(value, "f").rstrip("0") if isinstance(value, Decimal) else str(value)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def number(cell: str) -> float | None:
    """What a cell of the sample reads as. It guides the layout; SQL reads the ratings."""
    match = _ANY_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell))
    try:
        value = float(match[1].replace(",", ".").replace("−", "-") if match else cell)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def numbers(cells: Iterable[str]) -> list[float]:
    return [value for cell in cells if (value := number(cell)) is not None]


def is_word(cell: str) -> bool:
    return not is_missing(cell) and number(cell) is None


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether a column holds numbers, and no more words than numbers."""
    return len(numbers(cells)) >= max(sum(map(is_word, cells)), 1)


@dataclass(frozen=True)
class Rules:
    """How the SQL reads the cells of one source."""

    number: str
    missing: Sequence[str]
    codes: Sequence[float]
    scale: Scale | None
    limit: float = MAX_RATING
    totals: str = TOTALS
    other_delimiter: str = OTHER_DELIMITER


def rules(reading: Reading, ratings: Iterable[str]) -> Rules:
    """A rating such as "4/5" is read where all are out of the same round number."""
    tops = (match[2] for cell in ratings if (match := _ANY_NUMBER.fullmatch(cell)) and match[2])
    top = next((top for top in tops if top in ("5", "10", "20", "100")), "5")
    given = [str(text).strip().lower() for text in reading.missing]
    return Rules(
        number=f"(?i)^({_NUMERAL})(?:{_LABEL}|{_OUT_OF.format(top)})?$",
        missing=[*MISSING, *given],
        codes=numbers(text for text in given if re.fullmatch(_NUMERAL, text)),
        scale=reading.scale,
    )
