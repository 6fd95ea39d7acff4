"""What a table of people would change."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.accounts.models import CostCentre, Department, Grade, LegalEntity, User
from apps.accounts.numbers import tidy_phone
from apps.accounts.selectors import only_entity
from apps.accounts.tables.linked import LinkedPlanner
from apps.accounts.tables.references import Index, code_in, key, people_index, person_in
from apps.core.tables.headings import folded
from apps.core.tables.imports import Written
from apps.core.tables.reader import Row, Table
from apps.core.tables.sheets import Problem
from apps.core.tables.values import is_nothing, read_date, read_yes_or_no, refusal
from apps.core.text import shortened
from apps.places.selectors import city_find

_PRESENT = {"在职", "正式", "试用", "试用期", "实习", "待入职", "待离职", "active", "employed"}
_GONE = {"离职", "已离职", "退休", "辞退", "inactive", "left", "terminated", "resigned", "retired"}
_LANGUAGES = {
    "zh": "zh-hans",
    "zhcn": "zh-hans",
    "chinese": "zh-hans",
    "简体中文": "zh-hans",
    "英文": "en",
    "英语": "en",
}
# By the field that refers to each, with the fields that a cell may give.
_UNITS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "entity": (LegalEntity, ("name",)),
    "department": (Department, ("code", "name")),
    "grade": (Grade, ("code",)),
    "cost_centre": (CostCentre, ("code", "name")),
}


class PeoplePlanner(LinkedPlanner[User]):
    upwards, identity = "manager", "employee_number"

    def __init__(self, table: Table, stored: list[User], written: Callable[[User], Written]) -> None:
        super().__init__(table, stored, written)
        if self.identity not in table.positions:
            self.identity = "username"
        self._people = people_index(stored)
        self._usernames = {user.pk: user.username for user in stored}
        self._was_active = {user.pk for user in stored if user.is_active}
        self._given_last_day: set[int] = set()
        self._units = {name: Index(model.objects.all(), *fields) for name, (model, fields) in _UNITS.items()}
        self._languages = _LANGUAGES | {
            folded(each): code for code, name in settings.LANGUAGES for each in (code, name)
        }
        self._city = cache(city_find)
        self._only_entity = only_entity()

    def match(self, row: Row) -> User:
        number, username = code_in(row["employee_number"]), row["username"]
        if not (number or username):
            raise ValidationError(_("Give the employee number or the username."))
        if user := self._people.by("employee_number", number) or self._with_lost_zeros(row, number):
            return user
        user = self._people.by("username", username)
        if user and not number:
            return user
        if user and user.employee_number:
            message = _("The username is that of %(name)s, whose employee number is %(number)s.")
            raise ValidationError(message % {"name": user, "number": user.employee_number})
        if user is None:
            user = User(username=username or number)
            user.set_unusable_password()
        self.set_text(user, "employee_number", number)
        self._people.add(user)
        return user

    def fill(self, row: Row, record: User) -> None:
        # An empty cell keeps these, some of which people set for themselves.
        texts = {name: row[name] for name in ("username", "name", "email", "latin_surname", "latin_given_names")}
        texts |= {
            "phone": tidy_phone(row["phone"].lstrip("'").removesuffix(".0")),
            "language": self._languages.get(folded(row["language"]), row["language"]),
        }
        if record.pk is None:
            texts["username"] = record.username
        for name, text in texts.items():
            with self.cell(row, name if name in row.cells else self.identity):
                if not is_nothing(text) and (record.pk is None or text != getattr(record, name)):
                    self.set_text(record, name, text)
        for name in self._units.keys() & row.cells.keys():
            with self.cell(row, name):
                setattr(record, name, self._unit(name, row[name]))
        if record.pk is None and "entity" not in row.cells:
            record.entity = self._only_entity
        if "home_city" in row.cells:
            self._set_city(row, record)
        self._set_employment(row, record)

    def link(self, rows: list[tuple[Row, User]], records: list[User]) -> None:
        people, usernames = people_index(records), Counter(key(user.username) for user in records)
        for row, user in rows:
            if usernames[key(user.username)] > 1 and user.username != self._usernames.get(user.pk):
                self.problems.append(self.table.problem(row, "username", _("Someone else has this username.")))
            if "manager" in row.cells:
                with self.cell(row, "manager"):
                    user.manager = _manager(people, row["manager"])
        self._note_leavers(rows, records)
        if needed := self.plan.needed:
            needed.sort(key=lambda each: (each._meta.label, str(each)))
            names = shortened(", ".join(f"{each._meta.verbose_name} {_code(each)}" for each in needed), 1000)
            self.plan.notes.append(Problem(_("These are new, and will be added: %(names)s") % {"names": names}))

    def _with_lost_zeros(self, row: Row, number: str) -> User | None:
        """Saving a CSV file in a spreadsheet turns 00042 into 42, who must not become a second person."""
        if (user := self._people.by("unpadded", number)) is None or user.pk is None:
            return None
        facts = {"number": user.employee_number, "name": user}
        if row["name"] != user.name and row["username"] != user.username:
            raise ValidationError(_("This may be %(number)s, %(name)s, without its zeros. Write it in full.") % facts)
        message = _("Employee numbers have lost their leading zeros. They were matched by name, and keep them.")
        self.plan.notes.append(Problem(message))
        return user

    def _unit(self, name: str, text: str) -> Any:
        if is_nothing(text):
            return None
        if (unit := self._units[name].find(text := code_in(text))) is None:
            model, fields = _UNITS[name]
            unit = model()
            for field in fields:
                self.set_text(unit, field, text)
            if model is Grade and (number := re.search("[0-9]{1,4}", text)):
                unit.rank = int(number[0])  # As an import of standards ranks the grades that it adds.
            self._units[name].add(unit)
            self.plan.needed.append(unit)
        return unit

    def _set_employment(self, row: Row, user: User) -> None:
        was_active, old_day = user.is_active, user.left_on
        with self.cell(row, "is_active"):
            if row["is_active"]:
                user.is_active = _is_present(row["is_active"])
        with self.cell(row, "left_on"):
            if not is_nothing(row["left_on"]):
                user.left_on = read_date(row["left_on"])
                user.is_active = user.is_active and not user.is_past_last_day
            elif user.is_active and ("left_on" in row.cells or (not was_active and user.is_past_last_day)):
                user.left_on = None
        if user.is_active and not was_active:
            self._note(row, _("%(name)s had left, and can sign in again."), user)
        elif user.is_active and user.left_on and user.left_on != old_day:
            self._note(row, _("%(name)s will be deactivated after %(day)s."), user)
            self._given_last_day.add(id(user))
        elif old_day and not user.left_on:
            self._note(row, _("%(name)s is no longer leaving: their last day is cleared."), user)

    def _note(self, row: Row, message: str, user: User) -> None:
        self.plan.notes.append(Problem(message % {"name": user.label, "day": user.left_on}, row.number))

    def _set_city(self, row: Row, user: User) -> None:
        if is_nothing(text := row["home_city"]) or self._city(text):
            user.home_city = self._city(text)
        else:
            message = _("“%(name)s” is no known city, and is skipped.") % {"name": shortened(text, 40)}
            self.plan.cautions.append(self.table.problem(row, "home_city", message))

    def _note_leavers(self, rows: list[tuple[Row, User]], records: list[User]) -> None:
        managers = {id(user.manager) for user in records if user.is_active}
        administrators = [user for user in records if user.is_active and user.is_superuser]
        for row, user in rows:
            has_left = not user.is_active and user.pk in self._was_active
            is_only = user.is_superuser and all(each is user for each in administrators)
            if is_only and (has_left or id(user) in self._given_last_day):
                self.problems.append(Problem(_("This is the only administrator. Make another one first."), row.number))
            if not has_left:
                continue
            message = _("%(name)s has left: they are signed out, and their open approvals are passed on.")
            if id(user) in managers:
                message += " " + _("Some people still have them as their manager.")
            self._note(row, message, user)
        if absent := len(self._was_active - {user.pk for _row, user in rows}):
            message = _("Active people who are not in the file, and stay as they are: %(count)s.")
            self.plan.notes.append(Problem(message % {"count": absent}))


def _manager(people: Index[User], text: str) -> User | None:
    if is_nothing(text):
        return None
    if manager := person_in(people, text):
        return manager
    raise refusal(_("“%(value)s” is nobody, here or in the file."), text)


def _is_present(text: str) -> bool:
    return key(text) in _PRESENT or (key(text) not in _GONE and read_yes_or_no(text))


def _code(unit: Any) -> str:
    return str(getattr(unit, "code", unit))
