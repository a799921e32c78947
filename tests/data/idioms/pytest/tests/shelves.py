class Shelf:
    # WANT pass
    def test_sets_a_due_date(self): ...

    # WANT fail
    def test_lends_for_a_week(self):
        assert self.days >= 7

    # WANT pass
    def test_is_open(self):
        assert self.days == 14
