from django.core.mail import send_mail
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.accounts.passwords import can_be_mailed
from apps.notifications.channels.base import Channel, Message, NotSent


class Email(Channel):
    code = "email"
    label = _("Email")

    def reaches(self, user: User) -> bool:
        return can_be_mailed(user)

    def send(self, message: Message) -> None:
        text = f"{message.body or message.title}\n\n{message.url}\n"
        try:
            send_mail(f"[GoGo] {message.title}", text, None, [message.user.email])
        except (OSError, ValueError) as error:
            raise NotSent(f"{type(error).__name__}: {error}") from error
