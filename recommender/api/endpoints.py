"""Matching and booking, for programs. A carrier's key acts as that carrier, and any other key names one."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from rest_framework import status
from rest_framework.exceptions import NotFound, ParseError, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Ability, Role
from core.refusal import Refusal
from intake.api.base import Endpoint
from recommender.api import schema as described
from recommender.carriers import directory, invitations
from recommender.carriers.listing import Listing
from recommender.carriers.search import FilterForm
from recommender.dispatch import prospects
from recommender.matching.terms import spelling
from recommender.models import JOB, Carrier, Match, Reaction, Shipment
from recommender.shipments import selectors, services
from recommender.shipments.columns import PREFERENCES


class StaffEndpoint(Endpoint):
    changes_need = Ability.ACT

    def load(self, reference: str) -> Shipment:
        if (load := Shipment.objects.filter(reference=reference).first()) is None:
            raise Http404(f"There is no load {reference!r}.")
        return load

    def named(self, name: str) -> Carrier:
        try:
            return directory.carrier_named(name)
        except Refusal as refusal:
            raise NotFound(str(refusal)) from refusal


class CarrierEndpoint(StaffEndpoint):
    open_to_carriers = True

    @property
    def carrier(self) -> Carrier:
        name = self.request.query_params.get("carrier")
        if self.request.user.role != Role.CARRIER:
            if not name:
                raise ParseError("Say which carrier, with ?carrier=ID.")
            return self.named(name)
        if (own := directory.carrier_of(self.request.user)) is None:
            raise PermissionDenied("This key's owner belongs to no carrier.")
        # The same answer whether or not the other carrier exists.
        if name and spelling(name) != spelling(own.reference):
            raise PermissionDenied("A carrier's key acts only as that carrier.")
        return own


class Matches(CarrierEndpoint):
    def get(self, request: Request) -> Any:
        own = Listing(self.carrier)
        if not (form := FilterForm(request.query_params, own)).is_valid():
            raise ParseError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
        return self.listed("matches", own.matches(form.filters).tolist(), lambda keys: own.rows(keys, form.start))


class Bookings(CarrierEndpoint):
    def get(self, request: Request) -> Any:
        own = Listing(self.carrier)
        return self.listed("bookings", selectors.bookings_of(own.carrier).values_list("pk", flat=True), own.rows)

    def post(self, request: Request) -> Response:
        carrier, asked = self.carrier, self.valid(described.BookingRequest)
        load = services.book(request.user, carrier, self.load(asked["id"]).pk, asked.get("terms", ""))
        booked = Listing(carrier).bare_card(load).as_row()
        if not self.may_read:
            booked = {name: booked[name] for name in ("id", "state")}
        return Response(booked, status.HTTP_201_CREATED)


class ReturnLoads(CarrierEndpoint):
    def get(self, request: Request, id: str) -> Any:
        load, own = selectors.visible_or_404(carrier := self.carrier, reference=id), Listing(carrier)
        back, onward, start = own.return_loads(load)
        homeward = set(own.index.reference[own.index.rows_of(back)])

        def rows(keys: list[int]) -> list[dict[str, Any]]:
            return [row | {"heads_back": row["id"] in homeward} for row in own.rows(keys, start)]

        return self.listed("return loads", [*back.tolist(), *onward.tolist()], rows)


class Reactions(CarrierEndpoint):
    def get(self, request: Request) -> Any:
        own = Listing(self.carrier)
        return self.listed("reactions", [key for kind in Reaction.Kind for key in own.reacted(kind).tolist()], own.rows)

    def post(self, request: Request) -> Response:
        carrier, asked = self.carrier, self.valid(described.ReactionRequest)
        services.react(carrier, self.load(asked["id"]).pk, asked["reaction"] or "")
        return Response(status=status.HTTP_204_NO_CONTENT)


class Preferences(CarrierEndpoint):
    def get(self, request: Request) -> Response:
        carrier = self.carrier
        return Response({name: getattr(carrier, name) for name in PREFERENCES})

    def patch(self, request: Request) -> Response:
        services.change_carrier(request.user, self.carrier, self.valid(described.PreferencesRequest))
        return self.get(request) if self.may_read else Response({})


class Releases(StaffEndpoint):
    def post(self, request: Request) -> Response:
        asked = self.valid(described.ReleaseRequest)
        load = services.release(request.user, self.load(asked["id"]).pk, asked.get("carrier"))
        return Response({"id": load.reference, "state": load.state})


class Cancellations(StaffEndpoint):
    def post(self, request: Request) -> Response:
        load = services.cancel(request.user, self.load(self.valid(described.LoadRequest)["id"]).pk)
        return Response({"id": load.reference, "state": load.state})


class OneCancellation(StaffEndpoint):
    def delete(self, request: Request, id: str) -> Response:
        load = services.reinstate(request.user, self.load(id).pk)
        return Response({"id": load.reference, "state": load.state})


class BestCarriers(StaffEndpoint):
    def get(self, request: Request, id: str) -> Any:
        best = prospects.best_carriers(get_object_or_404(selectors.on_offer(), reference=id))
        return self.listed("best carriers", best, lambda some: [own.as_row() for own in some], columns=["carrier"])


class TopMatches(StaffEndpoint):
    def get(self, request: Request) -> Any:
        current: QuerySet[Any] = Match.objects.filter(shipment__in=selectors.on_offer().order_by())
        rows = current.order_by("carrier", "rank").values_list(
            "carrier__reference", "rank", "shipment__reference", "match"
        )
        names = ["carrier", "rank", "id", "match"]
        return self.listed(
            "top matches", rows, lambda some: [dict(zip(names, row, strict=True)) for row in some], columns=names
        )


class Invitations(StaffEndpoint):
    def post(self, request: Request) -> Response:
        carrier = self.named(self.valid(described.InvitationRequest)["carrier"])
        is_emailed = invitations.invite(request, request.user, carrier)
        link = None if is_emailed else invitations.link(request, carrier)
        return Response({"emailed": is_emailed, "link": link}, status.HTTP_201_CREATED)


def urls() -> list[URLPattern]:
    def route(tail: str, view: type[Endpoint]) -> URLPattern:
        name = view.__name__.lower()
        methods = {
            method: own | {"operation_id": f"matching_{name}_{method}"}
            for method, own in described.OPERATIONS[name].items()
        }
        return path(f"matching/{tail}", view.view({"job": JOB}, **methods))

    return [
        route("matches/", Matches),
        route("bookings/", Bookings),
        route("return-loads/<path:id>/", ReturnLoads),
        route("reactions/", Reactions),
        route("preferences/", Preferences),
        route("releases/", Releases),
        route("cancellations/", Cancellations),
        route("cancellations/<path:id>/", OneCancellation),
        route("best-carriers/<path:id>/", BestCarriers),
        route("top-matches/", TopMatches),
        route("invitations/", Invitations),
    ]
