"""Repeats of a prescription."""


# @trace.implements=refills-UC8614-SC1, SC2
def request_refill(repeats: int) -> tuple[str, int]:
    """Give the answer to a request, and the repeats that are left."""
    if repeats == 0:
        return "No repeats", 0
    return "Waiting for the doctor", repeats - 1
