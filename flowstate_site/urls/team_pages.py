"""All pages at a team's public address, for the owner who has given the passphrase. A paired phone never gets here."""

from django.urls import re_path

from flowstate_site import views
from flowstate_site.urls import pages
from flowstate_site.urls.outside import shared

urlpatterns = [*shared, re_path(r"^review/(?:tunnel.*)?$", views.to_the_inbox), *pages.urlpatterns]
