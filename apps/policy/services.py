from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.core.audit import audit
from apps.policy.models import Standard, lock_standards


@transaction.atomic
def standards_end(*, standards: Iterable[Standard], actor: User) -> int:
    """Make yesterday the last day of each one's rule, and count the rules. Earlier days keep their figures.

    Every version that has begun is ended, or the one before would hold again. One that begins later is left.
    """
    lock_standards()
    today, rules = timezone.localdate(), {(each.scope, each.season) for each in standards}
    begun = Standard.objects.filter(effective_from__lte=today).exclude(effective_to__lt=today)
    versions = [each for each in begun if (each.scope, each.season) in rules]
    for version in versions:
        if version.effective_from == today:
            audit("standard.deleted", version, actor=actor, text={"name": str(version)})
            version.delete()
        else:
            version.effective_to = today - timedelta(1)
            version.save()
            audit("standard.changed", version, actor=actor, effective_to=version.effective_to)
    return len({(each.scope, each.season) for each in versions})
