import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gogo_site.settings")
http = get_asgi_application()

from apps.chat.sockets import socket_application  # noqa: E402  It imports models, so Django must be set up.

application = ProtocolTypeRouter({"http": http, "websocket": socket_application})
