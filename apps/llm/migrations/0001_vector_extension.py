from django.db import DatabaseError, migrations

from apps.core.errors import SetupError


def create_extension(apps, schema_editor):
    try:
        schema_editor.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except DatabaseError as error:
        raise SetupError(
            f"The database lacks pgvector ({str(error).splitlines()[0]}): install it on the server, and have a "
            "superuser run CREATE EXTENSION vector in this database."
        ) from error


class Migration(migrations.Migration):
    # Tables with vectors name this migration as a dependency.
    operations = [migrations.RunPython(create_extension, migrations.RunPython.noop)]
