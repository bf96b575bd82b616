"""Recognises columns that name rows, or groups of rows, rather than describe them."""

import re
from collections.abc import Sequence

from treecompile.columns.policy.profile import Profile
from treecompile.files.names import UNNAMED

_SUBJECTS = (
    "patient|subject|participant|respondent|person|individual|customer|client|user|member|account"
    "|case|household|student|employee|borrower|applicant|animal|subj|pat|cust|acct|mrn|ssn"
)
_SUBJECT = re.compile(
    rf"(?:{_SUBJECTS}) ?(?:id|key|no|nr|nbr|num|number|code|name)?|id ?(?:no|nr|num|number|code)?"
)
_ID = re.compile(r"\b(?:id|key|uuid|guid)$|^id\b|id$")
_ENDS_IN_ID = re.compile(
    r"(?:[^l]aid|valid|grid|acid|[ql]uid|solid|[ia]pid|oid|humid|brid|covid|\b[abklm]id)$"
)
_SERIAL = re.compile(r"\b(?:no|nr|nbr|num|number|serial|ticket|obs|record|ref|sample|index)$")
_NUMBERED = re.compile(r"([^\W\d_]+[ _#-]?)\d+")
_HASH = re.compile(r"[0-9a-f]{8}[0-9a-f-]{8,}", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"|n[or]?|index|idx|line|s ?no|row ?(?:n[or]|num|number|id|names?)?")
_MEASURE = re.compile(
    r"\b(?:x|t|age|year|month|week|day|hour|minute|second|time|temp|temperature|degree|dose|size"
    r"|length|width|height|depth|weight|distance|speed|pressure|level|score|price|amount|count"
    r"|percent|value|income|quantity|rank)s?\b"
)
_PLACE_OR_KIND = re.compile(
    r"\b(?:zip|post|area|zone|region|district|county|tract|ward|route|type|class|categor|model)"
)

_FEWEST_CELLS = 10
_FEWEST_IN_A_RUN = 30
_SURE_RUN = 100
"""From this length, whole numbers without a repeat are no chance and rarely an experiment."""
_FEWEST_SUBJECTS = 20
_FEWEST_OTHER_GROUPS = 50
_MOST_ROWS_IN_A_GROUP = 100
"""With more rows for each, a shop or a product is a category that new rows will share."""
_MOST_ROWS_OF_A_CODE = 10
"""The same, where only the look of the values suggests an identifier."""


def worth_counting(profile: Profile) -> bool:
    """Whether any verdict on a column of numbers depends on how many different ones it has."""
    if profile.whole is None:
        return False
    name, (low, high) = profile.name, profile.whole
    return (
        _is_id(name) or _is_nameless(name) or profile.cells - 1 <= high - low <= 3 * profile.cells
    )


def is_row_number(profile: Profile, table: Sequence[Profile]) -> bool:
    if profile.whole is None or not profile.distinct == profile.rows > 1:
        return False
    low, high = profile.whole
    counts_up = low in (0, 1) and high - low + 1 == profile.rows
    # R reads a nameless first column as `X`. Alone or beside a `Y`, that is a variable.
    if profile.name == "X" and profile is table[0] and len(table) > 2:
        return counts_up and all(other.name != "Y" for other in table)
    words = _words(profile.name)
    is_named = words != "n" or "°" in profile.name
    return _is_nameless(profile.name) or (
        counts_up and is_named and bool(_ROW_NUMBER.fullmatch(words))
    )


def names_rows(profile: Profile) -> bool:
    """Whether nearly every row has a value of its own, which says nothing of the next row."""
    name, cells, distinct = profile.name, profile.cells, profile.distinct
    if distinct is None or cells < _FEWEST_CELLS:
        return False
    if profile.whole is None:
        return distinct >= 0.9 * cells or (distinct > cells / 2 and distinct > 100)
    if _is_id(name):
        return distinct >= 0.9 * cells
    # Measurements that crowd into so short a span would repeat, unless someone set them.
    (low, high), words = profile.whole, _words(name)
    if distinct < max(cells, _FEWEST_IN_A_RUN) or high - low > 3 * cells:
        return False
    if _SERIAL.search(words):
        return True
    return not _MEASURE.search(words) and (cells >= _SURE_RUN or (low, high) == (1, cells))


def names_groups(profile: Profile) -> bool:
    """Whether it is an identifier that repeats, as a patient's does over several visits."""
    distinct = profile.distinct
    if distinct is None or distinct >= 0.9 * profile.cells:
        return False
    if _is_subject(profile.name):
        return distinct >= _FEWEST_SUBJECTS
    if distinct < _FEWEST_OTHER_GROUPS:
        return False
    if _is_id(profile.name):
        return profile.cells <= _MOST_ROWS_IN_A_GROUP * distinct
    return profile.cells <= _MOST_ROWS_OF_A_CODE * distinct and _holds_codes(profile)


def widest_grouping(profiles: Sequence[Profile]) -> str:
    """People before things; then the largest groups, which are likely to hold the smaller."""
    return min(profiles, key=lambda p: (not _is_subject(p.name), p.distinct, p.name)).name


def _holds_codes(profile: Profile) -> bool:
    """Hashes, or `P001` to `P300`: what sorts between two values starts as both do."""
    if profile.ends and all(map(_HASH.fullmatch, profile.ends)):
        return True
    prefixes = {(found := _NUMBERED.fullmatch(end)) and found[1] for end in profile.ends}
    if len(prefixes) != 1 or None in prefixes:
        return False
    words = _words(f"{profile.name} {prefixes.pop()}")
    return not (_MEASURE.search(words) or _PLACE_OR_KIND.search(words))


def _words(name: str) -> str:
    """`patientID` and `Patient_Id` are both `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _is_nameless(name: str) -> bool:
    return name in ("", f"{UNNAMED}0", "...1")


def _is_subject(name: str) -> bool:
    return bool(_SUBJECT.fullmatch(_words(name)))


def _is_id(name: str) -> bool:
    words = _words(name)
    return _is_subject(name) or bool(_ID.search(words) and not _ENDS_IN_ID.search(words))
