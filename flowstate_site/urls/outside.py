"""What the internet reaches, by either way. A route is here only because somebody has put it here."""

from django.urls import path, re_path

from flowstate_site import views
from flowstate_site.mcp.transports import http
from relay.oauth import consent, endpoints
from relay.phone import pairing

shared = [
    path("mcp", http.mcp),
    path("mcp/", http.mcp),
    path(".well-known/oauth-protected-resource", endpoints.protected_resource),
    path(".well-known/oauth-protected-resource/mcp", endpoints.protected_resource),
    path(".well-known/oauth-authorization-server", endpoints.authorization_server),
    path("register", endpoints.register),
    path("authorize", consent.authorize),
    path("token", endpoints.token),
    path("revoke", endpoints.revoke),
    path("review", views.to_the_inbox),
    path("review/pair/<slug:code>", pairing.pair),
    re_path(
        r"^static/(?P<path>flowstate\.css|pages\.js|icon\.svg|django_htmx/htmx[\w.-]*\.js)$",
        views.static_file,
    ),
    re_path(r"^static/(?P<path>inbox\.js)$", views.static_file),
]
