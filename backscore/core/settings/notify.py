"""The section [notify]: where events are sent."""

from typing import Annotated

from pydantic import AfterValidator, HttpUrl, ValidationError

from backscore.core.settings.values import Section


def _receiver(url: str) -> str:
    try:
        parsed = HttpUrl(url)
    except ValidationError:
        raise ValueError('write a URL such as "https://example.com/hook"') from None
    if parsed.username or parsed.password:
        raise ValueError("the URL is stored, so it cannot hold a password; the receiver checks the signature instead")
    return str(parsed)


class NotifySettings(Section):
    url: Annotated[str, AfterValidator(_receiver)]
    backlog: bool = False
