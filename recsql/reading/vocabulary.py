"""The usual names of columns, and the usual spellings of cells."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

from recsql.reading.grid import Grid
from recsql.settings import MAX_RATING, Reading, Scale

_USERS = (
    "user customer reviewer critic person rater respondent member reader viewer listener "
    "participant student client visitor account profile player buyer shopper"
)
_ITEMS = (
    "item movie product book film show album song track place business restaurant anime game "
    "joke recipe article course hotel beer wine video app artist"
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
    "user": _id_names(_USERS, "uid", "email emailaddress sessionid name yourname fullname"),
    "item": _id_names(_ITEMS, "iid asin isbn sku stockcode", "parentasin title name"),
    "rating": [
        {"rating", "ratings"},
        {"score", "stars", "overall", "rate", "starrating", "grade"},
        {
            word + ending
            for word in [*_ITEMS.split(), "user", "my", "your", "review", "overall"]
            for ending in ("rating", "score")
        }
        | {"ratingvalue", "reviewoverall"},
        {"vote"},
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
_EVENTS = "play listen click view purchase order visit download"
COUNTS = [
    {"count", "counts", "quantity", "qty", "quantityordered", "orderquantity", "units"},
    {
        name.format(event)
        for event in _EVENTS.split()
        for name in ("{}s", "{}count", "n{}s", "num{}s", "total{}s")
    },
    {"weight", "cnt", "n", "freq", "frequency", "times"},
]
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
# What programs write for an absent value. As an id, without quotes, it is nobody.
NOBODY = ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "\\N", "#N/A", "<NA>")
UNSTORED = "(formula with no stored value)"
SHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", UNSTORED)

# These patterns are read by Python and by DuckDB alike.
TOTALS = (
    r"(?i)^ *(grand |sub|overall )?(totals?|sum|average|avg|mean|median|count|std\.? ?dev)"
    r"([ _](rating|score|star|point|vote)s?)?:? *$"
)
# One cell that holds a whole row: "p1;A;4" in a file of commas.
OTHER_DELIMITER = r"^[^#].*[,;|\t:] ?.*[,;|\t] ?-?[0-9]|::.*::|^[^ #]+ +[^ ]+ +-?[0-9.]{1,4}( |$)"
# A lone cell that is an id, not a remark.
LONE_ID = r"^ *[^ #]*[0-9A-Za-z][^ ]* *$"
# "1,000" may be one or a thousand, so a comma is no decimal mark before exactly three digits.
_NUMERAL = r"[-−+]?(?:[0-9]+(?:\.[0-9]*|,(?:[0-9]{1,2}|[0-9]{4,}))?|[.,][0-9]{1,2}|0,[0-9]{3})"
_LABEL = r" *(?:stars?|points?|pts?|★|\*)|(?: +[-–:=] *|[-–:=] +| *\()[^0-9 ][^0-9]*"
_OUT_OF = r" *(?:/|of|out of) *{}(?:\.0)?(?: *stars?)?"
_ANY_NUMBER = re.compile(f"(?i)({_NUMERAL})(?:{_LABEL}| *%|{_OUT_OF.format('([0-9]+)')})?")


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
    # The ids whose rows are left out, and those that stop a load.
    left_out: Sequence[str]
    nobody: Sequence[str]
    limit: float = MAX_RATING
    totals: str = TOTALS
    other_delimiter: str = OTHER_DELIMITER
    lone_id: str = LONE_ID

    def rating(self, cell: str) -> float | None:
        value = number(cell)
        return None if value in self.codes else value


def rules(reading: Reading, grid: Grid, columns: Iterable[int]) -> Rules:
    """A rating such as "4/5" or "80%" is read where all in the `columns` are in the same unit."""
    given = [as_text(text).strip() for text in reading.missing]
    codes = numbers(text for text in given if re.fullmatch(_NUMERAL, text))
    cells = {cell for at in columns for cell in grid.values(at)}
    found = [it for it in map(_ANY_NUMBER.fullmatch, cells) if it and number(it[0]) not in codes]
    top = min((it[2] for it in found if it[2] in ("5", "10", "20", "100")), key=int, default="5")
    unit = " *%" if found and all(it[0].endswith("%") for it in found) else _OUT_OF.format(top)
    errors = SHEET_ERRORS if grid.is_sheet else ()
    return Rules(
        number=f"(?i)^({_NUMERAL})(?:{_LABEL}|{unit})?$",
        missing=[*(it for it in MISSING if it.upper() not in errors), *map(str.lower, given)],
        codes=codes,
        scale=reading.scale,
        # The code 99 for "not rated" says nothing of user 99.
        left_out=[it for it in given if reading.implicit or not it.isdecimal()],
        nobody=[*NOBODY, *errors] if grid.from_text else [],
    )
