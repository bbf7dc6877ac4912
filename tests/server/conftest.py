import shutil
from contextlib import ExitStack, contextmanager
from threading import Thread

import httpx
import pytest

import tieflow
from tieflow.city import generate_city
from tieflow.server.running import Server, address_of, listen


@pytest.fixture(autouse=True)
def _no_server_settings_from_outside(monkeypatch):
    for name in ("TIEFLOW_TOKEN", "TIEFLOW_KAFKA", "TIEFLOW_KAFKA_CONFIG"):
        monkeypatch.delenv(name, raising=False)


@contextmanager
def serving(client, token=None, lags=list):
    """A real server on loopback, as an HTTP client whose `address` is that of the explorer."""
    with listen("127.0.0.1", 0, token) as listener:
        server, address = Server(client, token, lags), address_of(listener)
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=f"{address}/v1", timeout=300, trust_env=False) as http:
                http.address = address
                yield http
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(serving(*arguments, **options))


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """A served small city. Its `client` is the library's view of the same store."""
    with tieflow.open(tmp_path_factory.mktemp("city") / "city.db") as client:
        client.ingest(generate_city(people=40).checkins)
        with serving(client) as http:
            http.client, http.closest = client, client.top(k=1)[0]
            yield http


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.fail("these tests need chromium on PATH")
    expect.set_options(timeout=120_000)
    offline = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=offline)


def is_fault(line):
    return line.type == "error" and "Failed to load resource" not in line.text


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the content policy, a dialog or an outside request."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: is_fault(line) and faults.append(line.text))
        page.on(
            "request", lambda asked: asked.url.startswith("http://127.0.0.1:") or faults.append(asked.url)
        )
        yield page
    assert faults == []
