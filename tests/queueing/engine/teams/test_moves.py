"""A team's list and the whole list, after any moves in either."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from core.columns import Columns
from queueing.engine.ranking.lists import OpenItems, Pool, Ranking
from queueing.engine.ranking.parts import PartOfRanking

EVERYBODY = None
TEAMS = [0, 1, 2]
moves = st.tuples(st.sampled_from([EVERYBODY, *TEAMS]), st.integers(0, 99), st.integers(0, 99))


def whole_list(count):
    state = Columns(np.arange(count), {"priority": -np.arange(count, dtype=float), "tie_break": np.zeros(count)})
    return Ranking.of(Pool(OpenItems(state, Columns(state.keys, {}))), np.ones(count, dtype=bool), [])


def without(keys, item):
    return [key for key in keys.tolist() if key != item]


@given(st.lists(st.sampled_from(TEAMS), min_size=2, max_size=25), st.lists(moves, max_size=12))
def test_a_move_in_any_list_is_right_in_all_of_them(team_of, made):
    def list_of(team):
        return whole if team is EVERYBODY else PartOfRanking.taken_from(whole, np.array(team_of) == team)

    whole = whole_list(len(team_of))
    for mover, start, end in made:
        seen = list_of(mover)
        if len(seen) < 2 or start % len(seen) == end % len(seen):
            continue
        here, there = start % len(seen), end % len(seen)
        item, neighbour = int(seen.keys[here]), int(seen.keys[there])
        placement, position = whole.drop(item, neighbour, above=there < here)
        promised = list_of(team_of[item]).position_after_move(item, position)
        before = {team: list_of(team).keys for team in [EVERYBODY, *TEAMS]}
        whole = whole.with_placements([*whole.placements, placement])

        assert list_of(mover).position_of(item) == there
        assert whole.position_of(neighbour) - whole.position_of(item) == (1 if there < here else -1)
        assert list_of(team_of[item]).position_of(item) == promised
        for team, keys in before.items():
            assert without(list_of(team).keys, item) == without(keys, item)
        for team in TEAMS:
            assert list_of(team).keys.tolist() == [key for key in whole.keys.tolist() if team_of[key] == team]
