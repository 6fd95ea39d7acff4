from typing import Any

from django.contrib.auth import authenticate
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.authentication import require_sign_in_attempts
from apps.accounts.services import token_issue
from apps.core.api import validated
from apps.core.errors import InvalidInput


class TokenSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(max_length=150, write_only=True)
    password = serializers.CharField(max_length=1000, write_only=True, trim_whitespace=False)
    token = serializers.CharField(read_only=True)


class TokenView(APIView):
    authentication_classes = []
    permission_classes = []

    @extend_schema(request=TokenSerializer, responses=TokenSerializer)
    def post(self, request: Request) -> Response:
        """Exchange a password for a token, to be sent as `Authorization: Token …`."""
        credentials = validated(TokenSerializer, request.data)
        require_sign_in_attempts(request._request, credentials["username"])
        user = authenticate(request._request, **credentials)
        if user is None:
            raise InvalidInput({"password": _("The username or password is wrong.")})
        return Response({"token": token_issue(user=user)})
