package library;

import org.junit.jupiter.api.Test;

abstract class Shelf {
    /** WANT pass */
    @Test
    void setsADueDate() {}
}
