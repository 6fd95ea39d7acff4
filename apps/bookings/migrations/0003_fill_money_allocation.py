from django.db import migrations


def fill_allocation(apps, schema_editor):
    """Give each booking's rows the cost centre, project and department that held when it was charged."""
    MoneyEntry, Booking = apps.get_model("bookings", "MoneyEntry"), apps.get_model("bookings", "Booking")
    charged = Booking.objects.filter(id__in=MoneyEntry.objects.values("booking")).select_related("leg__revision")
    for booking in charged.iterator():
        entries = MoneyEntry.objects.filter(booking=booking)
        booked_under = booking.leg.revision
        revision = _in_force(apps, booked_under, at=entries.earliest("created_at").created_at)
        traveller = revision.travellers.filter(user=booking.traveller_id).first()
        traveller = traveller or booked_under.travellers.filter(user=booking.traveller_id).first()
        entries.update(
            cost_centre=revision.cost_centre_id,
            project=revision.project,
            department=traveller and traveller.department_id,
        )


def _in_force(apps, booked_under, *, at):
    """A revision comes into force when it is approved, or at once if it needs no approval."""
    approved = apps.get_model("approvals", "Approval").objects.filter(
        subject_kind="order", status="approved", closed_at__lte=at
    )
    later = apps.get_model("orders", "OrderRevision").objects.filter(
        order=booked_under.order_id, number__gt=booked_under.number, created_at__lte=at
    )
    for revision in later.order_by("-number"):
        if revision.status == "tolerated" or approved.filter(subject_id=revision.pk).exists():
            return revision
    return booked_under


class Migration(migrations.Migration):
    dependencies = [("bookings", "0002_money_allocation"), ("approvals", "0001_initial")]

    operations = [migrations.RunPython(fill_allocation, migrations.RunPython.noop, elidable=True)]
