"""The classes of age that the core reports."""

from facekit import _core

AGE_GROUPS: list[str] = _core.AGE_GROUPS
AGE_DECADES: list[str] = _core.AGE_DECADES

# From an array of years to places in those lists.
age_group_of = _core.age_group_of
age_decade_of = _core.age_decade_of
