from collections.abc import Callable, Iterator
from typing import Any

import pytest
import requests

API_KEY = "dk9f27c1e04ab85d63f7a2c90e41b6d8"


@pytest.fixture
def api(base_url: str) -> Iterator[Callable[..., requests.Response]]:
    with requests.Session() as session:
        session.headers["X-Api-Key"] = API_KEY

        def call(method: str, path: str, **options: Any) -> requests.Response:
            return session.request(method, base_url + path, timeout=3, **options)

        yield call
