"""Addresses, proxies and certificates, as people set them and slip."""

from urllib.parse import urlsplit

import pytest

from tests.support.command import PAY
from tests.support.socks_relay import socks_relay

ONE = ("generate-bdd", PAY, "--uc", "UC2")


def test_an_address_that_ends_in_v1_is_shown_with_the_reason(shop, service, uclens, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{service.url}/v1")
    ran = uclens(*ONE)
    assert f"{service.url}/v1/v1/messages answered 404: no route for POST" in ran.out
    assert "leave /v1 out" in ran.out
    assert "serves the model" not in ran.out


def test_a_socks_proxy_is_used(shop, service, uclens, monkeypatch):
    with socks_relay(urlsplit(service.url).port) as (address, connections):
        monkeypatch.setenv("ALL_PROXY", address)
        assert (uclens(*ONE).code, len(connections)) == (0, 1)


@pytest.mark.parametrize("hosts", ["[::1]", "localhost,::1,[::1]:8080", "fd00::/8,*.local"])
def test_no_proxy_may_list_any_host(shop, service, uclens, monkeypatch, hosts):
    monkeypatch.setenv("NO_PROXY", hosts)
    assert uclens(*ONE).code == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SSL_CERT_FILE", "missing.pem"),
        ("SSL_CERT_FILE", PAY),
        ("ALL_PROXY", "socks4://mai:hidden@127.0.0.1:99999"),
        ("https_proxy", "http://mai:hidden@127.0.0.1:port"),
        ("HTTP_PROXY", "127.0.0.1:99999"),
        ("ANTHROPIC_BASE_URL", "http://127.0.0.1:port"),
        ("ANTHROPIC_BASE_URL", "http://127.0.0.1:99999"),
        ("ANTHROPIC_BASE_URL", "127.0.0.1:99999"),
    ],
)
def test_a_variable_that_cannot_be_used_is_named(shop, service, uclens, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    ran = uclens(*ONE)
    assert (ran.code, service.requests) == (2, [])
    assert name.upper() in ran.err.upper()
    assert "hidden" not in ran.err


def test_without_a_key_the_network_settings_do_not_matter(shop, uclens, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert "no API key" in uclens(*ONE).err
