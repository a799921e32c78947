"""`trace --since` knows the links that a commit had."""

from tests.living.project import sections


def test_a_contradiction_that_was_committed_is_no_news(linked):
    said = sections(linked.uclens("trace", "--since", "HEAD"))
    assert "not covered → failing" in said["Worse"]
    linked.repository.commit()
    assert not sections(linked.uclens("trace", "--since", "HEAD")).keys() & {"Worse", "Better"}
