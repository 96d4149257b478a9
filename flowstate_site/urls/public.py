"""What the internet reaches through the owner's own tunnel."""

from django.urls import include, path

from flowstate_site import views
from flowstate_site.service import team_views as team
from flowstate_site.urls.outside import shared
from relay.phone import pairing, public_inbox

urlpatterns = [
    *shared,
    path("team/hello", team.hello),
    path("team/brief", team.brief),
    path("team/recall", team.recall),
    path("team/guards", team.guards),
    path("team/leave", team.leave),
    path("health", views.health),
    path("review/", views.to_the_inbox),
    path("review/tunnel", views.to_the_inbox),
    path("review/tunnel/sign-in", public_inbox.sign_in, name="tunnel_sign_in"),
    path("review/tunnel/sign-out", pairing.sign_out, name="sign_out"),
    path("review/tunnel/", include(public_inbox)),
]

handler404 = views.not_found
handler500 = views.fault
