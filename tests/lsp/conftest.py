import pytest

from tests.support.command import PAY
from tests.support.editor import editor_on


@pytest.fixture
async def editor(shop, service):
    """With the example's large PRD open."""
    async with editor_on(shop) as editor:
        editor.open(PAY)
        yield editor


@pytest.fixture
def generated(shop, service, uclens):
    assert uclens("generate-bdd", PAY).code == 0
    service.requests.clear()
