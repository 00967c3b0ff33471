"""The section [ardana]."""

from datetime import timedelta
from ipaddress import IPv4Address
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from backscore.core.settings.values import Count, Duration, Section, Text, distinct


def _server(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.port == 0:
        raise ValueError('write a URL such as "http://127.0.0.1:8000"')
    if not url.isprintable() or " " in url:
        raise ValueError("a URL cannot hold spaces")
    parts.hostname.encode("idna")  # its error is a ValueError that says what is wrong
    if parts.hostname.replace(".", "").isdigit():
        IPv4Address(parts.hostname)
    if parts.username or parts.password:
        raise ValueError("a server's URL is stored and shown, so it cannot hold a password; set ARDANA_API_KEY")
    return parts.geturl().rstrip("/").removesuffix("/v1/systemone").removesuffix("/v1")


def _distinct_servers(urls: list[str]) -> list[str]:
    # Two names for one server would double its concurrency.
    distinct([url.lower().replace("//localhost", "//127.0.0.1") for url in urls])
    return urls


class Provenance(Section):
    gguf_repo: Text | None = None
    gguf_revision: Text | None = None
    gguf_file: Text | None = None
    ardana_source_sha: Text | None = None


class ArdanaSettings(Section):
    servers: Annotated[
        list[Annotated[str, AfterValidator(_server)]], Field(min_length=1), AfterValidator(_distinct_servers)
    ] = ["http://127.0.0.1:8000"]
    model: Text = "decider:2b-q4_k_m"
    concurrency: Annotated[Count, Field(le=64)] = 2
    timeout: Duration = timedelta(minutes=2)
    provenance: Provenance = Provenance()
