from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "gogo_site"

    def ready(self) -> None:
        # Tasks are queued on whichever Celery application was made first.
        import_module("gogo_site.celery")
