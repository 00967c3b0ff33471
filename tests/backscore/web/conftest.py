import pytest

from tests.serving import serving


@pytest.fixture
def web(site):
    site.apply()
    with serving(site) as running:
        yield running
