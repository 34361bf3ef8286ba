import pytest

from tests.service.running import running
from tests.templates.captioned import captioned  # noqa: F401


@pytest.fixture(scope="session")
def service(captioned):  # noqa: F811
    with running(captioned) as client:
        yield client
