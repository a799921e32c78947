package library;

import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoanTest extends Shelf {
    // WANT pass
    @Test
    @DisplayName("No more than five (5)")
    void isAnswered() {}

    // WANT fail
    @ParameterizedTest
    @ValueSource(ints = {6, 7})
    void refused(int count) { assertEquals(6, count); }

    // WANT pass
    @ParameterizedTest(name = "after {0} days")
    @ValueSource(ints = {1, 2})
    void reminds(int days) {}

    // WANT fail
    @Nested
    class Renewals {
        @Test void isAnswered() { fail("planted"); }
    }
}
