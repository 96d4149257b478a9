"""What a browser on this computer reaches."""

from django.urls import include, path

from flowstate_site import upkeep_pages, views
from identity import views as identity_views
from review.admin import site

urlpatterns = [
    path("static/<path:path>", views.static_file),
    path("favicon.ico", views.static_file, {"path": "icon.svg"}),
    path("sign-in/<str:code>", identity_views.sign_in, name="sign_in"),
    path("sign-out/", identity_views.sign_out, name="sign_out"),
    path("backups/", upkeep_pages.show, name="backups"),
    path("backups/now/", upkeep_pages.back_up, name="back_up"),
    path("settings/updates/<slug:key>/", upkeep_pages.set_switch, name="update_switch"),
    path("admin/", site.urls),
    path("", include("review.pages.urls")),
]
