import pytest

from recommender.matching import places


@pytest.mark.parametrize(
    "text", ["Reno, NV", "reno nv", "RENO,NEVADA", "Reno, NV 89501", "89501", "89501-1234", " Reno ,  NV, USA"]
)
def test_a_us_city_is_found_however_it_is_written(text):
    place = places.read(text)
    assert (str(place), place.lat, place.lon) == (
        "Reno, NV",
        pytest.approx(39.5, abs=0.1),
        pytest.approx(-119.8, abs=0.1),
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("St. Louis, MO", "Saint Louis, MO"),
        ("Ft Worth TX", "Fort Worth, TX"),
        ("Charleston, West Virginia", "Charleston, WV"),
        ("Washington, DC", "Washington, DC"),
        ("02134", "Allston, MA"),
        ("Dock 4, Reno, NV", "Dock 4, Reno, NV"),
    ],
)
def test_awkward_names_are_found(text, shown):
    assert (str(places.read(text)), places.read(text).is_on_the_map) == (shown, True)


@pytest.mark.parametrize("text", ["Perth, WA", "Hosur, Krishnagiri, Tamil Nadu", "10115 Berlin", "Plant IN", "NV"])
def test_other_places_keep_their_names_and_stay_off_the_map(text):
    assert (str(places.read(text)), places.read(text).is_on_the_map) == (text, False)


@pytest.mark.parametrize("text", ["Toronto, ON", "Toronto, ON, CA", "Toronto,ON CA", "Toronto, ON, Canada"])
def test_canada_is_not_california(text):
    assert (places.read(text).parts, places.read("Ontario, CA").is_on_the_map) == (("Toronto", "ON"), True)


@pytest.mark.parametrize("text", ["Milan, MI", "75001", "Paris, TX 75460"])
def test_outside_the_us_no_place_is_looked_up_there_unless_it_says_so(text):
    assert places.read(text).is_on_the_map
    assert not places.read(text, in_the_us=False).is_on_the_map
    assert places.read(f"{text}, USA", in_the_us=False).is_on_the_map


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Boise, ID, Portland, OR", ["Boise, ID", "Portland, OR"]),
        ("Boise ID, Portland OR", ["Boise, ID", "Portland, OR"]),
        ("Boise, Idaho, Portland, Oregon", ["Boise, ID", "Portland, OR"]),
        ("Reno, NV, 89501", ["Reno, NV"]),
        ("Boise, ID; UT", ["Boise, ID", "UT"]),
        ("ID, UT", ["ID", "UT"]),
        ("Dock 4, Boise, ID", ["Dock 4, Boise, ID"]),
        ("New York, NY, USA", ["New York, NY"]),
        ("Toronto, ON, CA", ["Toronto, ON"]),
    ],
)
def test_a_list_of_places_is_cut_after_each_state(text, expected):
    assert list(map(str, places.several(text))) == expected


def test_a_place_has_levels_from_narrow_to_wide():
    assert places.read("Shive,Pune, Maharashtra").levels == (
        "Shive, Pune, Maharashtra",
        "Pune, Maharashtra",
        "Maharashtra",
    )


@pytest.mark.parametrize(
    ("text", "found"), [("ID, ut", ["ID", "UT"]), ("Boise, ID; Utah", ["Boise, ID", "UT"]), ("", [])]
)
def test_destinations_are_a_list(text, found):
    assert list(map(str, places.several(text))) == found


def test_a_quarter_of_the_equator():
    assert places.kilometres(places.on_the_globe(0, 0), places.on_the_globe(0, 90)) == pytest.approx(10_008, abs=1)
