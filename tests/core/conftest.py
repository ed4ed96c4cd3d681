from contextlib import closing

import pytest

from tests.player_fixture import PlayerFixture


@pytest.fixture
def player_fixture(tmp_path):
    with closing(PlayerFixture(tmp_path)) as fixture:
        yield fixture
