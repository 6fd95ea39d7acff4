import django.contrib.postgres.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("invoices", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="invoice",
            name="doubts_as_read",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=20), default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="invoice",
            name="is_deleted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="invoice",
            name="is_on_record",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="invoice",
            name="replaces",
            field=models.CharField(blank=True, max_length=100, verbose_name="number of the invoice that it replaces"),
        ),
        migrations.AddIndex(
            model_name="invoice",
            index=models.Index(
                condition=models.Q(("replaces", ""), _negated=True), fields=["replaces"], name="reissued_invoices"
            ),
        ),
        migrations.AddIndex(
            model_name="invoice",
            index=models.Index(fields=["travel_date", "service"], name="invoices_by_journey"),
        ),
    ]
