from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="leg",
            options={"ordering": ["position"], "verbose_name": "leg of a trip", "verbose_name_plural": "legs of trips"},
        ),
        migrations.AlterModelOptions(
            name="orderrevision",
            options={
                "ordering": ["number"],
                "verbose_name": "revision of a trip",
                "verbose_name_plural": "revisions of trips",
            },
        ),
        migrations.AlterModelOptions(
            name="traveller",
            options={
                "ordering": ["id"],
                "verbose_name": "traveller on a trip",
                "verbose_name_plural": "travellers on trips",
            },
        ),
    ]
