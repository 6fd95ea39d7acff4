from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("expenses", "0003_fill_kept_decisions"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="claimday",
            options={"ordering": ["date"], "verbose_name": "day of a claim", "verbose_name_plural": "days of claims"},
        ),
        migrations.AlterModelOptions(
            name="claimline",
            options={
                "ordering": ["position"],
                "verbose_name": "line of a claim",
                "verbose_name_plural": "lines of claims",
            },
        ),
    ]
