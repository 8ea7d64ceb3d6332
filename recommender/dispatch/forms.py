from django import forms
from django.core.files.uploadedfile import UploadedFile

from intake import limits
from recommender.carriers.forms import PreferencesForm
from recommender.carriers.search import day_field
from recommender.models import Carrier
from recommender.shipments.columns import PREFERENCES
from recommender.shipments.forms import ValuesForm

CARRIER_FILE_MEGABYTES = 2


class CarrierForm(PreferencesForm):
    email = forms.EmailField(required=False, max_length=limits.NAME_LENGTH)

    class Meta(PreferencesForm.Meta):
        fields = ["name", "email", *PREFERENCES]


class NewCarrierForm(ValuesForm):
    email = forms.EmailField(required=False, max_length=limits.NAME_LENGTH)

    class Meta:
        model = Carrier
        fields = ["name", "reference", "email"]
        help_texts = {
            "reference": "The code that your files use for this carrier, or any short name."
        }


class CarrierFileForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        help_text=(
            "A CSV or Excel file with a column named id. It may also have name, email, "
            "equipment, home, radius and destinations."
        ),
    )

    def clean_file(self) -> UploadedFile:
        if self.cleaned_data["file"].size > CARRIER_FILE_MEGABYTES * limits.MEGABYTE:
            raise forms.ValidationError(
                f"This file is over {CARRIER_FILE_MEGABYTES} MB. Ask an admin to import it.",
            )
        return self.cleaned_data["file"]


class ReplayPeriodForm(forms.Form):
    at = day_field(
        "First day",
        "If blank, the latest 30% of bookings are replayed.",
    )
    days = forms.IntegerField(
        label="Number of days",
        required=False,
        min_value=1,
        max_value=3650,
        help_text="If blank, up to 180.",
    )
