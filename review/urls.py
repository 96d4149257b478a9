from django.urls import path

from review import views

app_name = "review"
urlpatterns = [
    path("", views.projects, name="projects"),
    path("projects/<int:project_id>/", views.project, name="project"),
]
