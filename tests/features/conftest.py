import pytest

from tests.features.desk import Desk
from tests.support.command import PAY


@pytest.fixture
def empty(shop, service, uclens):
    """The discount use case, with no feature yet."""
    return Desk(shop, service, uclens, PAY, "SHOP-12-UC2")


@pytest.fixture
def desk(empty):
    """The same with a model's feature: SC1–SC4 cover AC4–AC7, SC5–SC8 BR4–BR7, and the rest the design."""
    empty.generate()
    return empty
