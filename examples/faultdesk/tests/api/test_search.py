from collections.abc import Callable

import pytest
import requests


@pytest.mark.parametrize("user", range(101, 125))
def test_search_finds_the_ticket(api: Callable[..., requests.Response], user: int) -> None:
    response = api("GET", f"/api/search?from=user{user}@example.com")
    assert response.ok
    assert [ticket["ref"] for ticket in response.json()] == [f"HD-{1000 + user}"]
