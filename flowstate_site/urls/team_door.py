"""The public address with `--team-pages`, until the passphrase has been given."""

from django.urls import path

from flowstate_site import views
from flowstate_site.urls import public

urlpatterns = [*public.urlpatterns, path("", views.to_the_inbox), path("admin/", views.to_the_inbox)]

handler404 = views.not_found
handler500 = views.fault
