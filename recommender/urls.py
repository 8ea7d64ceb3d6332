from django.urls import path

from recommender import staff_views, views

app_name = "shipments"

urlpatterns = [
    path("", views.find, name="find"),
    path("saved/", views.reacted, {"kind": "saved"}, name="saved"),
    path("dismissed/", views.reacted, {"kind": "dismissed"}, name="dismissed"),
    path("booked/", views.booked, name="booked"),
    path("preferences/", views.preferences, name="preferences"),
    path("notices/seen/", views.notices_seen, name="notices_seen"),
    path("<int:key>/", views.offer, name="offer"),
    path("<int:key>/book/", views.book, name="book"),
    path("<int:key>/react/", views.react, name="react"),
    path("join/<int:key>/<token>/", views.join, name="join"),
    path("loads/", staff_views.loads, name="loads"),
    path("loads/new/", staff_views.edit_load, name="post"),
    path("loads/notices/seen/", staff_views.notices_seen, name="staff_notices_seen"),
    path("loads/<int:key>/", staff_views.load, name="load"),
    path("loads/<int:key>/edit/", staff_views.edit_load, name="edit"),
    path("loads/<int:key>/act/", staff_views.act_on_load, name="act"),
    path("carriers/", staff_views.carriers, name="carriers"),
    path("carriers/<int:key>/", staff_views.carrier, name="carrier"),
    path("replay/", staff_views.replay, name="replay"),
]
