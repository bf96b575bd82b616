"""Which columns the learner is offered."""

from collections.abc import Sequence
from typing import NamedTuple

from treecompile.columns.policy import identifiers
from treecompile.columns.policy.choice import Roles
from treecompile.columns.policy.profile import Profile
from treecompile.files.notes import Notes

_MOSTLY_FILLED = 0.8
"""In a column with more gaps than this leaves, having a value at all may tell something."""

_WHY = {
    "empty": "Left out {}: no row has a value.",
    "row numbers": "Left out {} as row numbers. --keep overrides that.",
    "unsupported type": "Left out {} for its type. --categorical reads it as text.",
    "dates": "Left out {} as dates. To use one, derive a number from it, such as an age in days.",
    "identifier": "Left out {} as an identifier, which says nothing of new rows. "
    "--keep overrides that.",
    "group": "Left out {} as an identifier that repeats. Rows that share a value there are held "
    "out together. --keep overrides that.",
}
_PRESENCE = "Used {} only for whether it has a value, since its values hardly repeat."


class Verdict(NamedTuple):
    left_out: dict[str, str]
    """Each with its reason."""
    presence_only: set[str]
    """Text of which the learner sees only whether it is there."""
    group: str | None


def choose_predictors(profiles: Sequence[Profile], roles: Roles, notes: Notes) -> Verdict:
    judged = [profile for profile in profiles if not roles.insists_on(profile.name)]
    left_out = {
        profile.name: reason for profile in judged if (reason := _reason(profile, profiles))
    }
    repeating = [p for p in judged if p.name in left_out and identifiers.names_groups(p)]
    group = roles.group
    if group is None and repeating:
        left_out[group := identifiers.widest_grouping(repeating)] = "group"
    presence_only = {
        name for name, known in roles.known.items() if known.kind == "text" and not known.categories
    }
    for profile in judged:
        name = profile.name
        if left_out.get(name) == "identifier" and profile.cells < _MOSTLY_FILLED * profile.rows:
            del left_out[name]
            if profile.holds == "text":
                presence_only.add(name)
                notes.add(_PRESENCE, name)
        elif name in left_out:
            notes.add(_WHY[left_out[name]], name)
    return Verdict(roles.set_aside | left_out, presence_only, group)


def _reason(profile: Profile, table: Sequence[Profile]) -> str | None:
    if profile.holds == "other":
        return "unsupported type"
    if profile.holds == "date":
        return "dates"
    if not profile.cells:
        return "empty"
    if identifiers.is_row_number(profile, table):
        return "row numbers"
    is_identifier = identifiers.names_rows(profile) or identifiers.names_groups(profile)
    return "identifier" if is_identifier else None
