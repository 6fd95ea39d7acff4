from celery import Celery

app = Celery("gogo")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
