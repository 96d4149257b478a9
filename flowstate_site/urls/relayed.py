"""What the internet reaches through the relay. The passphrase opens no page here: only a paired phone does."""

from django.urls import include, path

from flowstate_site import views
from flowstate_site.urls.outside import shared
from relay.phone import pairing, public_inbox

urlpatterns = [
    *shared,
    path("review/sign-out", pairing.sign_out, name="sign_out"),
    path("review/", include(public_inbox)),
]

handler404 = views.not_found
handler500 = views.fault
