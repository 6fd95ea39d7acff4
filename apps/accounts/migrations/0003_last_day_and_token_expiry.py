from django.db import migrations, models

import apps.accounts.models.people


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_initial")]
    operations = [
        # The default is worked out now, so a token that exists gets a whole lifetime from the upgrade.
        migrations.AddField(
            model_name="apitoken",
            name="expires_at",
            field=models.DateTimeField(default=apps.accounts.models.people.token_expiry, verbose_name="expires on"),
        ),
        migrations.AddField(
            model_name="user",
            name="access_version",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="left_on",
            field=models.DateField(
                blank=True,
                help_text="They can sign in until the end of this day, and are then deactivated.",
                null=True,
                verbose_name="last day",
            ),
        ),
    ]
