"""What the internet reaches through a tunnel. A route is here only because somebody has put it here."""

from django.urls import include, path, re_path
from django.views.generic import RedirectView

from flowstate_site import views
from flowstate_site.tools import http
from identity import views as identity_views
from relay import tunnel_page
from relay.oauth import consent, endpoints

urlpatterns = [
    path("mcp", http.mcp),
    path("mcp/", http.mcp),
    path("health", views.health),
    path(".well-known/oauth-protected-resource", endpoints.protected_resource),
    path(".well-known/oauth-protected-resource/mcp", endpoints.protected_resource),
    path(".well-known/oauth-authorization-server", endpoints.authorization_server),
    path("register", endpoints.register),
    path("authorize", consent.authorize),
    path("token", endpoints.token),
    path("revoke", endpoints.revoke),
    path("review/tunnel", RedirectView.as_view(url="/review/tunnel/", http_method_names=["get", "head"])),
    path("review/tunnel/sign-in", tunnel_page.sign_in, name="tunnel_sign_in"),
    path("review/tunnel/sign-out", identity_views.sign_out, name="sign_out"),
    path("review/tunnel/", include(tunnel_page)),
    re_path(r"^static/(?P<path>flowstate\.css|pages\.js|icon\.svg|django_htmx/htmx[\w.-]*\.js)$", views.static_file),
]

handler404 = views.not_found
handler500 = views.fault
