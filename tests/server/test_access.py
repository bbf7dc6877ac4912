import pytest

from tieflow import BadInput
from tieflow.server.access import check_token
from tieflow.server.running import listen

TOKEN = "0123456789abcdef"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:8420", "[::1]:8420"])
def test_loopback_names_are_served(city, host):
    assert city.get("status", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["site.test", "localhost.site.test", "127.0.0.1.site.test", "a@localhost"])
def test_without_a_token_other_names_are_refused(city, host):
    for url in ("status", city.address):
        assert city.get(url, headers={"Host": host}).json()["error"]["code"] == "forbidden"


def test_pages_of_other_sites_cannot_use_the_api_but_may_link_to_the_explorer(city):
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert city.get("status", headers=elsewhere).status_code == 403
    assert city.get(city.address, headers=elsewhere).status_code == 200
    headers = city.get("status", headers={"Origin": "http://site.test"}).headers
    assert "access-control-allow-origin" not in headers
    assert (headers["cache-control"], headers["cross-origin-resource-policy"]) == ("no-store", "same-origin")


def test_with_a_token_every_endpoint_needs_it(city, serve):
    http = serve(city.client, TOKEN)
    for path in http.get(f"{http.address}/openapi.json").json()["paths"]:
        for given in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": TOKEN}):
            assert http.get(http.address + path, headers=given).status_code == 401
    behind_a_proxy = {"Authorization": f"Bearer {TOKEN}", "Host": "ties.test"}
    assert http.get("status", headers=behind_a_proxy).json()["users"] == 40


def test_only_loopback_goes_without_a_token():
    check_token(None, "127.0.0.1", is_loopback=True)
    check_token(TOKEN, "office", is_loopback=False)
    with pytest.raises(BadInput, match="other machines can reach office"):
        check_token(None, "office", is_loopback=False)


@pytest.mark.parametrize("token", ["", "short", "sixteen or more, but with spaces"])
def test_a_weak_token_is_refused(token):
    with pytest.raises(BadInput, match="at least 16"):
        listen("127.0.0.1", 0, token)


def test_a_port_in_use_is_named():
    with listen("127.0.0.1", 0) as taken, pytest.raises(BadInput, match="already in use"):
        listen("127.0.0.1", taken.getsockname()[1])


def test_the_explorer_may_load_nothing_from_elsewhere(city):
    policy = city.get(city.address).headers["content-security-policy"]
    sources = {source for rule in policy.split("; ") for source in rule.split()[1:]}
    assert policy.startswith("default-src 'none'")
    assert sources == {"'none'", "'self'", "'script'"}
