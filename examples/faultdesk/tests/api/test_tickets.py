from collections.abc import Callable

import pytest
import requests

Api = Callable[..., requests.Response]


@pytest.fixture
def requester(api: Api) -> str:
    customer = api("POST", "/api/customers", json={"name": "Test Customer", "email": "customer@example.com"}).json()
    return str(customer["email"])


def test_anonymous_calls_are_refused(base_url: str) -> None:
    assert requests.get(f"{base_url}/api/sla", timeout=3).status_code == 401


def test_unknown_reference_is_not_found(api: Api) -> None:
    assert api("GET", "/api/tickets/by-ref/HD-0").status_code == 404


def test_customer_opens_a_ticket(api: Api, requester: str) -> None:
    response = api("POST", "/api/tickets", json={"subject": "Invoice is wrong", "requester": requester})
    assert response.json()["requester"] == requester


def test_new_ticket_gets_an_owner(api: Api) -> None:
    ticket = api("POST", "/api/tickets", json={"subject": "Screen flickers", "team": "hardware"}).json()
    assert ticket["assignee"] is not None


def test_attachment_comes_back_unchanged(api: Api) -> None:
    upload = api("POST", "/api/tickets/3/attachments", files={"file": ("notes.txt", b"paper jam")})
    assert upload.ok
    assert api("GET", f"/api/attachments/{upload.json()['id']}").content == b"paper jam"
