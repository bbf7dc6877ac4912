"""The explorer in headless Chromium. The `page` fixture also fails on any script error or outside request."""

from urllib.parse import urlencode

import pyarrow as pa
from playwright.sync_api import expect

import tieflow
from servers.redis import RedisServer
from support import MINUTE, START

MARKUP = ["<img src=x onerror=alert(1)>", "</svg><script>alert(2)</script>\"'", "#/pair?a=%2F&b=+ \u202e"]


def visit(page, http, name="", **parameters):
    page.goto(f"{http.address}/#/{name}?{urlencode(parameters)}")


def settled(page, title):
    """Waits until a page and all of its cards have loaded, none with a failure."""
    expect(page.locator("h1")).to_have_text(title)
    expect(page.locator("[aria-busy], [data-loading]")).to_have_count(0)
    assert page.locator(".failed").all_inner_texts() == []


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def test_the_keyboard_leads_from_search_to_the_evidence_for_a_tie(page, city):
    a, b = city.closest.a, city.closest.b
    visit(page, city)
    settled(page, "Who knows whom, and who follows whom")
    expect(card(page, "Strongest ties").locator("li").first).to_contain_text(f"{a} & {b}")
    page.keyboard.type(f"/{a}\n")
    settled(page, a)
    expect(page.locator("a.node")).to_have_count(len(city.client.top(a, k=16)))
    leaders = [each.user for each in city.client.top(a, "leaders", 6)]
    expect(card(page, "Leaders").locator(".label")).to_have_text(leaders)
    card(page, "Closest ties").get_by_role("link", name="why?").first.press("Enter")
    settled(page, f"{a} & {b}")

    parts = city.client.pair(a, b, explain=True).contributions
    expect(page.locator(".evidence .label a")).to_have_text([part.name for part in parts[:8]])
    expect(page.locator(".doublet.meet")).to_have_count(sum(part.cooccurrences for part in parts[:8]))
    share = parts[0].weighted_frequency / sum(part.weighted_frequency for part in parts)
    expect(page.locator(".share").first).to_have_text(f"{share:.0%}")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".evidence .label a")).to_have_count(min(16, len(parts)))
    page.go_back()
    settled(page, a)


def test_a_period_is_part_of_the_address(page, city):
    a, b = city.closest.a, city.closest.b
    visit(page, city, "pair", a=a, b=b)
    page.get_by_label("Since").fill("2024-02-01")
    page.get_by_role("button", name="Apply").click()
    page.reload()
    met = city.client.pair(a, b, since="2024-02-01").cooccurrences
    assert met < city.client.pair(a, b).cooccurrences
    expect(page.locator(".heading")).to_contain_text(f"Seen together {met} time")


def test_a_place_shows_its_history_and_a_map_that_zooms(page, city):
    visit(page, city, "place", id="p0")
    settled(page, "Central Station")
    expect(page.locator(".figures")).to_contain_text(f"Entropy{city.client.place('p0').entropy:.2f}")
    expect(card(page, "Connectedness").locator(".dot").first).to_be_visible()
    expect(page.locator(".map")).to_contain_text("200 m")
    page.locator(".map").press("-")
    expect(page.locator(".map")).to_contain_text("500 m")
    expect(page.locator(".spot.other").first).to_be_attached()


def test_ids_full_of_markup_stay_text_on_every_page(page, serve):
    a, b, place = MARKUP
    client = tieflow.open(":memory:")
    venues = [{"place": place, "name": a, "category": b, "lat": 1.0, "lon": 2.0}]
    client.ingest(
        [(user, place, START + at * MINUTE) for at, user in enumerate(MARKUP)],
        venues=pa.Table.from_pylist(venues),
    )
    http = serve(client)
    visit(page, http)
    page.get_by_role("combobox").fill("<img")
    page.get_by_role("option").first.click()
    settled(page, a)
    page.get_by_role("combobox", name="Compare").press_sequentially("script\n")
    settled(page, f"{a} & {b}")
    page.locator(".checkin.b").hover()
    expect(page.get_by_role("tooltip")).to_contain_text(b)
    page.locator(".evidence .label a").click()
    settled(page, a)
    page.locator(".chips").get_by_role("link", name="#/pair").click()
    settled(page, place)
    visit(page, http, "user", id=a + b)
    expect(page.locator(".problem")).to_contain_text(a)

    visit(page, http, "live")
    expect(page.get_by_role("status")).to_have_text("Connected")
    client.ingest([(user, b, START + 90 * MINUTE) for user in (a, b)])
    expect(page.locator(".feed li .label")).to_have_text([f"{b} & {a}", b])
    expect(page.locator(".figures")).to_contain_text("Check-ins5")
    expect(page.locator("main img, main script")).to_have_count(0)


def test_an_empty_store_says_so_until_checkins_come(page, serve):
    client = tieflow.open(":memory:")
    visit(page, serve(client))
    expect(page.locator("h1")).to_have_text("No check-ins yet")
    client.ingest([("ann", "cafe", START)])
    settled(page, "Who knows whom, and who follows whom")
    expect(card(page, "Map")).to_have_count(0)
    page.get_by_role("link", name="cafe").click()
    settled(page, "cafe")
    card(page, "Regulars").get_by_role("link").click()
    settled(page, "ann")
    expect(card(page, "Network")).to_contain_text("ann has not met anyone")


def test_a_lost_redis_is_named_and_pages_recover_with_it(page, serve):
    with RedisServer() as redis, tieflow.open(redis.url) as client:
        client.ingest([("ann", "cafe", START), ("bob", "cafe", START)])
        redis.snapshot()
        http = serve(client)
        visit(page, http, "live")
        expect(page.get_by_role("status")).to_have_text("Connected")
        redis.kill()
        expect(page.get_by_role("status")).to_contain_text("The store is out of reach")
        visit(page, http, "pair", a="ann", b="bob")
        expect(page.locator("h1")).to_have_text("The store is out of reach")
        redis.start()
        settled(page, "ann & bob")


def test_the_api_page_works_offline_and_the_token_is_asked_for_once(page, city, serve):
    token = "0123456789abcdef"
    http = serve(city.client, token)
    visit(page, http, "place", id="p1")
    page.get_by_label("Token").press_sequentially("wrong\n")
    expect(page.locator(".problem")).to_contain_text("That is not the token")
    page.get_by_label("Token").press_sequentially(f"{token}\n")
    expect(page.locator("h1")).to_have_text("Market Hall")
    page.goto(f"{http.address}/docs")
    page.get_by_text("/v1/status").click()
    page.get_by_role("button", name="Send").click()
    expect(page.locator("details[open] pre")).to_contain_text('"users": 40')
