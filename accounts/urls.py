from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import views
from accounts.access import open_to
from accounts.models import Role

app_name = "accounts"
everyone = open_to(*Role)

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign_in"),
    path("sign-out/", everyone(LogoutView.as_view()), name="sign_out"),
    path("password/", everyone(views.ChangePassword.as_view()), name="change_password"),
    path("first-admin/<token>/", views.create_first_admin, name="first_admin"),
]
