import gone


# WANT fail
def test_refused():
    assert gone
