"""What a browser on this computer reaches."""

from django.urls import include, path

from flowstate_site import error_pages, views
from flowstate_site.setup import pages as first_run
from flowstate_site.updates import pages
from identity import views as identity_views
from relay.admin import site
from relay.phone import owner_page
from relay.sync import pages as sync
from review.pages import backups, restoring
from review.pages import urls as review_urls

urlpatterns = [
    path("static/<path:path>", views.static_file),
    path("favicon.ico", views.static_file, {"path": "icon.svg"}),
    path("sign-in/<str:code>", identity_views.sign_in, name="sign_in"),
    path("sign-out/", identity_views.sign_out, name="sign_out"),
    path("backups/", backups.show, name="backups"),
    path("backups/now/", backups.back_up, name="back_up"),
    path("backups/switch/<slug:key>/", backups.set_switch, name="backup_switch"),
    path("backups/choose/", restoring.choose, name="choose_backup"),
    path("backups/restore/", restoring.restore, name="restore"),
    path("backups/discard/", restoring.discard_upload, name="discard_upload"),
    path("start/", first_run.start, name="start"),
    path("start/news/", first_run.news, name="first_run_news"),
    path("start/without-learning/", first_run.go_without_learning, name="go_without_learning"),
    path("start/put-away/", first_run.put_away, name="put_first_run_away"),
    path("settings/updates/<slug:key>/", pages.set_switch, name="update_switch"),
    path("phone/", owner_page.show, name="phone"),
    path("phone/pair/", owner_page.pair, name="pair_phone"),
    path("phone/<id:phone_id>/revoke/", owner_page.revoke, name="revoke_phone"),
    path("phone/switch/<slug:key>/", owner_page.set_switch, name="reach_switch"),
    path("phone/acknowledge/", owner_page.acknowledge, name="acknowledge_certificate"),
    path("sync/", sync.show, name="sync"),
    path("sync/now/", sync.sync_now, name="sync_now"),
    path("sync/projects/<id:project_id>/", sync.set_project, name="sync_project"),
    path("sync/computers/<slug:computer_id>/remove/", sync.remove, name="remove_computer"),
    path("admin/", site.urls),
    path("", include(review_urls)),
]

handler500 = error_pages.fault
