from django.db.models import QuerySet

from apps.connectors.models import ServerTool


def tools_allowed_for(agent: str) -> QuerySet[ServerTool]:
    """In a fixed order, so that the agent's requests keep their prefix."""
    allowed = ServerTool.objects.filter(agents__contains=[agent], server__is_active=True)
    return allowed.prefetch_related("server").order_by("id")
