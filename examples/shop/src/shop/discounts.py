"""The discount codes that the shop hands out."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class DiscountCode:
    code: str
    percent: int
    last_day: date
