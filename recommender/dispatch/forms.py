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
        fields = ["reference", "name", "email"]
        help_texts = {"reference": "What your files of shipments call it."}


class CarrierFileForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        help_text=(
            "CSV or xlsx with the column id, and any of name, email, equipment, home, "
            "radius and destinations."
        ),
    )

    def clean_file(self) -> UploadedFile:
        if self.cleaned_data["file"].size > CARRIER_FILE_MEGABYTES * limits.MEGABYTE:
            raise forms.ValidationError(
                f"Ask an admin to load a file of more than {CARRIER_FILE_MEGABYTES} MB.",
            )
        return self.cleaned_data["file"]


class ReplayPeriodForm(forms.Form):
    at = day_field(
        "Learn from the days before",
        "Leave it blank to replay the latest 30% of bookings.",
    )
    days = forms.IntegerField(
        label="Days to replay",
        required=False,
        min_value=1,
        max_value=3650,
        help_text="Up to 180 unless given.",
    )
