from parking import fee


# @trace.verifies=PARK-1-UC1-SC1
def test_short_stay():
    assert fee(hours=3) == 6


def test_long_stay():
    assert fee(hours=12) == 20
