from src.refills import request_refill


# @trace.verifies=refills-UC8614-SC1
def test_a_repeat_is_used():
    assert request_refill(2) == ("Waiting for the doctor", 1)


# @trace.verifies=refills-UC8614-SC2
def test_no_repeat_is_left():
    answer, _left = request_refill(0)
    assert answer == "Please book a visit"
