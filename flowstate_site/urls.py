"""The URLs of the listener on this computer."""

from django.urls import include, path

from flowstate_site import views
from flowstate_site.tools import http
from identity.views import sign_in

urlpatterns = [
    path("mcp", http.mcp, name="mcp"),
    path("mcp/", http.mcp),
    path("health", views.health, name="health"),
    path("static/<path:path>", views.static_file),
    path("sign-in/<slug:code>", sign_in, name="sign_in"),
    path("", include("review.urls")),
]
