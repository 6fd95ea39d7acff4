"""How a higher app has its records approved without this app knowing them."""

from typing import Protocol

from apps.accounts.models import User


class Subject(Protocol):
    kind: str

    def lock(self, subject_id: int) -> None:
        """Lock the record. It is always locked before its approval, so that nothing deadlocks."""

    def facts(self, subject_id: int) -> list[tuple[str, str]]:
        """What the approver needs to know, as labels and values."""

    def decided(self, subject_id: int, *, approved: bool, approver: User, reason: str) -> None:
        """Put the final decision into effect, in the decision's own transaction."""


_subjects: dict[str, Subject] = {}


def register_subject(subject: Subject) -> None:
    _subjects[subject.kind] = subject


def subject_for(kind: str) -> Subject:
    return _subjects[kind]
