"""Works out what a stay in the car park costs."""

HOURLY_FEE = 2
DAILY_MAXIMUM = 20


def fee(hours: int) -> int:
    return min(hours * HOURLY_FEE, DAILY_MAXIMUM)
