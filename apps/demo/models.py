from django.db import models


class DemoMark(models.Model):
    """Its one row says that this database holds the demo company."""

    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return "Demo company"
