from django.db import migrations


class Migration(migrations.Migration):
    initial = True
    dependencies = [("accounts", "0002_initial")]
    operations = [
        migrations.CreateModel(
            name="Leaver",
            fields=[],
            options={
                "verbose_name": "leaver",
                "verbose_name_plural": "leavers",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("accounts.user",),
        ),
    ]
