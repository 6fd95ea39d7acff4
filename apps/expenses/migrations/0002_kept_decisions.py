import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.core.serializers.json
import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import apps.core.encryption


class Migration(migrations.Migration):
    dependencies = [
        ("expenses", "0001_initial"),
        ("invoices", "0002_kept_decisions"),
        ("orders", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AdvanceCorrection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=2, max_digits=12)),
                ("paid_on", models.DateField()),
                ("purpose", models.CharField(max_length=200)),
                ("reason", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ClaimEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("action", models.CharField(max_length=20)),
                ("by_finance", models.BooleanField(default=False)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=12)),
                ("reason", models.TextField(blank=True)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("account", "The payee's bank account has been added or changed since finance's review."),
                            ("loss", "Something in it has been refunded, reversed or cancelled."),
                            ("leaver", "The payee is leaving, and still owes an advance."),
                            ("advance", "An advance that it was offset against has been corrected."),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "items",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=80), default=list, size=None
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Recovery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "To recover or waive"),
                            ("recovered", "Recovered"),
                            ("waived", "Waived"),
                            ("lapsed", "No longer due"),
                        ],
                        db_index=True,
                        default="open",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=2, max_digits=12, verbose_name="amount")),
                (
                    "recovered",
                    models.DecimalField(decimal_places=2, default=0, max_digits=12, verbose_name="recovered"),
                ),
                ("reason", models.CharField(blank=True, max_length=200)),
                ("settled_on", models.DateField(null=True, verbose_name="settled on")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
            ],
            options={
                "verbose_name": "recovery",
                "verbose_name_plural": "recoveries",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="RecoveryLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=2, max_digits=12)),
                ("recovered", models.DecimalField(decimal_places=2, default=0, max_digits=12)),
                ("cause", models.JSONField()),
            ],
            options={
                "ordering": ["line__position"],
            },
        ),
        migrations.CreateModel(
            name="Repayment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=2, max_digits=12)),
                ("paid_on", models.DateField()),
                ("undone_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.RemoveConstraint(
            model_name="advance",
            name="advance_is_settled_once",
        ),
        migrations.AddField(
            model_name="advance",
            name="excess",
            field=models.DecimalField(decimal_places=2, default=0, max_digits=12),
        ),
        migrations.AddField(
            model_name="claim",
            name="account_bank",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="claim",
            name="account_holder",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="claim",
            name="account_number",
            field=apps.core.encryption.EncryptedField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="claim",
            name="edits",
            field=models.JSONField(encoder=django.core.serializers.json.DjangoJSONEncoder, null=True),
        ),
        migrations.AddField(
            model_name="claim",
            name="removed",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=80), default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="review_cause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("account", "The payee's bank account has been added or changed since finance's review."),
                    ("loss", "Something in it has been refunded, reversed or cancelled."),
                    ("leaver", "The payee is leaving, and still owes an advance."),
                    ("advance", "An advance that it was offset against has been corrected."),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="claimline",
            name="invoice_fields",
            field=models.JSONField(default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder),
        ),
        migrations.AddField(
            model_name="claimline",
            name="revision",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="orders.orderrevision"
            ),
        ),
        migrations.AlterField(
            model_name="claim",
            name="status",
            field=models.CharField(
                choices=[
                    ("draft", "Draft"),
                    ("submitted", "Awaiting approval"),
                    ("approved", "With finance for review"),
                    ("sanctioned", "Waiting to be paid"),
                    ("paid", "Paid out"),
                    ("returned", "Returned for changes"),
                    ("withdrawn", "Withdrawn"),
                    ("rejected", "Rejected"),
                    ("closed", "Closed unpaid"),
                ],
                db_index=True,
                default="draft",
                max_length=20,
                verbose_name="status",
            ),
        ),
        migrations.AddConstraint(
            model_name="advance",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("amount__gte", 0),
                    (
                        "excess__gte",
                        django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                models.F("offset"), "+", models.F("repaid")
                            ),
                            "-",
                            models.F("amount"),
                        ),
                    ),
                    ("offset__gte", 0),
                ),
                name="advance_is_settled_once",
            ),
        ),
        migrations.AddField(
            model_name="advancecorrection",
            name="advance",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="corrections", to="expenses.advance"
            ),
        ),
        migrations.AddField(
            model_name="advancecorrection",
            name="made_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="advancecorrection",
            name="order",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="orders.order"
            ),
        ),
        migrations.AddField(
            model_name="claimevent",
            name="actor",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="claimevent",
            name="claim",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="events", to="expenses.claim"
            ),
        ),
        migrations.AddField(
            model_name="recovery",
            name="advance",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="recovery", to="expenses.advance"
            ),
        ),
        migrations.AddField(
            model_name="recovery",
            name="claim",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="recoveries",
                to="expenses.claim",
                verbose_name="expense claim",
            ),
        ),
        migrations.AddField(
            model_name="recovery",
            name="settled_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="recoveryline",
            name="line",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="recovery_lines", to="expenses.claimline"
            ),
        ),
        migrations.AddField(
            model_name="recoveryline",
            name="recovery",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="lines", to="expenses.recovery"
            ),
        ),
        migrations.AddField(
            model_name="repayment",
            name="advance",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="repayments", to="expenses.advance"
            ),
        ),
        migrations.AddField(
            model_name="repayment",
            name="recorded_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="repayment",
            name="undone_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddIndex(
            model_name="claimevent",
            index=django.contrib.postgres.indexes.GinIndex(fields=["items"], name="claim_events_by_item"),
        ),
        migrations.AddConstraint(
            model_name="recovery",
            constraint=models.CheckConstraint(
                condition=models.Q(("recovered__gte", 0), ("recovered__lte", models.F("amount"))),
                name="recovery_takes_no_more_than_is_due",
            ),
        ),
        migrations.AddConstraint(
            model_name="recoveryline",
            constraint=models.UniqueConstraint(fields=("recovery", "line"), name="line_once_in_a_recovery"),
        ),
    ]
