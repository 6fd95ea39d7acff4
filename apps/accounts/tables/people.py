from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.accounts.models import User
from apps.accounts.services import employment_changed
from apps.accounts.tables.people_plan import PeoplePlanner
from apps.accounts.tables.references import reference_to
from apps.core.audit import audit_entry
from apps.core.encryption import masked
from apps.core.models import AuditEntry
from apps.core.tables.bulk import insert_many, update_many
from apps.core.tables.headings import Column, Headings
from apps.core.tables.imports import Importer, ImportPlan, Written
from apps.core.tables.reader import Table

_RELATED = ("entity", "department", "grade", "home_city", "cost_centre")
_ALIASES = {
    "employee_number": "工号 员工工号 员工编号 员工号 人员编号 employeeid employeeno staffid staffnumber",
    "username": "账号 帐号 登录名 登录账号 login",
    "name": "姓名 员工姓名 名字 employeename",
    "email": "邮箱 电子邮箱 电子邮件 企业邮箱 工作邮箱 emailaddress workemail",
    "phone": "手机 手机号 手机号码 电话 联系电话 mobile",
    "entity": "法人 主体 公司 所属公司 合同公司 company",
    "department": "所属部门 部门名称 部门编码 dept",
    "grade": "级别 职等 level",
    "manager": "上级 主管 直属主管 直接上级 直属领导 汇报对象 上级工号 直属上级工号 reportsto supervisor linemanager",
    "home_city": "工作地点 工作城市 工作地 办公地点 常驻地 city location base",
    "cost_centre": "成本中心编码 costcenter",
    "is_active": "状态 在职状态 员工状态 是否在职 status",
    "language": "",
    "latin_surname": "姓拼音 拼音姓",
    "latin_given_names": "名拼音 拼音名",
}


class PeopleHeadings(Headings):
    def missing(self, names: Collection[str]) -> list[Column]:
        return [] if {"employee_number", "username"} & set(names) else [self.columns[0]]


class PeopleImporter(Importer):
    model = User
    explanation = gettext_lazy(
        "A row changes the person who has the same employee number, or else the same username, or adds one. People who "
        "are not in the file stay as they are. Roles and passwords are never imported."
    )

    def columns(self) -> list[Column]:
        helps = {
            "employee_number": _("Give this or the username."),
            "username": _("For someone new, the employee number if it is empty."),
            "phone": _("It is not exported. An empty cell keeps it."),
            "department": _("A code or a name."),
            "manager": _("An employee number, a username, an email address, or a name that only one person has."),
            "is_active": _("Yes or no, or 在职 or 离职. A leaver's open approvals are passed on."),
        }
        fields: dict[str, Any] = {name: User._meta.get_field(name) for name in _ALIASES}
        return [
            *(
                Column(name, fields[name].verbose_name, _ALIASES[name].split(), help=helps.get(name, ""))
                for name in fields
            ),
            Column(
                "left_on",
                gettext_lazy("last day"),
                ["离职日期", "leaving date", "termination date"],
                help=_("The person is deactivated once it has passed. An empty cell clears one that is still to come."),
            ),
        ]

    def headings(self, mapping: Mapping[str, str]) -> Headings:
        return PeopleHeadings(self.columns(), mapping)

    def plan(self, table: Table, *, lock: bool) -> ImportPlan:
        stored = User.objects.select_related(*_RELATED).order_by("pk")
        people = list(stored.select_for_update(of=["self"], no_key=True) if lock else stored)
        # Phone numbers are compared whole, since two may end alike, and masked before anything shows them.
        plan = PeoplePlanner(table, people, lambda user: _written(user) | {"phone": user.phone}).run()
        for change in plan.changed:
            if "phone" in change.old:
                change.old["phone"] = masked(str(change.old["phone"]))
        return plan

    def save(self, plan: ImportPlan, *, actor: Any, reason: str) -> None:
        insert_many(User, [change.record for change in plan.added])
        fields = {name for change in plan.changed for name in change.old}
        update_many(User, [change.record for change in plan.changed], fields)
        entries = [
            audit_entry(action, change.record, actor=actor, by_import=True, fields=list(change.old))
            for action, changes in (("user.added", plan.added), ("user.changed", plan.changed))
            for change in changes
        ]
        insert_many(AuditEntry, entries)
        for change in plan.changed:
            employment_changed(user=change.record, fields=change.old, actor=actor)

    def written(self, records: Iterable[User]) -> Iterable[Written]:
        return (_written(user) | {"phone": masked(user.phone)} for user in records)

    def exported(self, records: QuerySet[User]) -> Iterable[Written]:
        return map(_written, records.select_related("manager", *_RELATED))


def _written(user: User) -> Written:
    texts = ("employee_number", "username", "name", "email", "language", "latin_surname", "latin_given_names")
    return {
        **{name: getattr(user, name) for name in texts},
        "entity": str(user.entity or ""),
        "department": user.department.code if user.department else "",
        "grade": str(user.grade or ""),
        "manager": reference_to(user.manager),
        "home_city": user.home_city.name if user.home_city else "",
        "cost_centre": user.cost_centre.code if user.cost_centre else "",
        "is_active": _("Yes") if user.is_active else _("No"),
        "left_on": user.left_on.isoformat() if user.left_on else "",
    }
