"""Dates, places and a purpose read from one Chinese or English message, with no model and no Django."""

from .gazetteer import Gazetteer
from .ordinals import parse_ordinal
from .slots import Slots, parse_slots

__all__ = ["Gazetteer", "Slots", "parse_ordinal", "parse_slots"]
