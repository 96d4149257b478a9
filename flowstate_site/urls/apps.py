"""What apps reach over HTTP."""

from django.urls import path

from flowstate_site import views
from flowstate_site.mcp.transports import http
from flowstate_site.service import team_views as team

urlpatterns = [
    path("mcp", http.mcp, name="mcp"),
    path("mcp/", http.mcp),
    path("team/hello", team.hello),
    path("team/brief", team.brief),
    path("team/recall", team.recall),
    path("team/guards", team.guards),
    path("team/leave", team.leave),
    path("health", views.health, name="health"),
]

handler404 = views.no_pages_here
handler500 = views.fault
