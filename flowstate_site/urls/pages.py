"""What a browser on this computer reaches."""

from django.urls import include, path

from flowstate_site import reach_pages, upkeep_pages, views
from identity import views as identity_views
from relay.admin import site
from review.pages import urls as review_urls

urlpatterns = [
    path("static/<path:path>", views.static_file),
    path("favicon.ico", views.static_file, {"path": "icon.svg"}),
    path("sign-in/<str:code>", identity_views.sign_in, name="sign_in"),
    path("sign-out/", identity_views.sign_out, name="sign_out"),
    path("backups/", upkeep_pages.show, name="backups"),
    path("backups/now/", upkeep_pages.back_up, name="back_up"),
    path("settings/updates/<slug:key>/", upkeep_pages.set_switch, name="update_switch"),
    path("phone/", reach_pages.show, name="phone"),
    path("phone/pair/", reach_pages.pair, name="pair_phone"),
    path("phone/<id:phone_id>/revoke/", reach_pages.revoke, name="revoke_phone"),
    path("phone/switch/<slug:key>/", reach_pages.set_switch, name="reach_switch"),
    path("phone/acknowledge/", reach_pages.acknowledge, name="acknowledge_certificate"),
    path("admin/", site.urls),
    path("", include(review_urls)),
]
