"""Give an empty database today's tables in one step.

Replaying the migrations ends in the same schema, and takes ten times as long: Django builds every model afresh for
each operation.
"""

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState

# The migrations that make what no model describes. One that only rewrites rows marks its operations `elidable`.
BEFORE_TABLES = [("llm", "0001_vector_extension")]
AFTER_TABLES = [("core", "0002_audit_is_append_only"), ("accounts", "0004_leaving_ends_access")]


def create_tables() -> None:
    """All or nothing. Every migration then counts as applied."""
    loader, recorder = MigrationLoader(None), MigrationRecorder(connection)
    graph = loader.graph
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for key in BEFORE_TABLES:
            graph.nodes[key].apply(ProjectState(), editor)
        for model in loader.project_state().apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        for key in AFTER_TABLES:
            graph.nodes[key].apply(ProjectState(), editor)
        recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in sorted(graph.nodes))
