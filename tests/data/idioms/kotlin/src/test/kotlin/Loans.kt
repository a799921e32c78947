package library

class LoanTest {
    // WANT pass
    @Test
    fun `lends a book (or two)`() = runTest {
        assertThrows<Refused> { borrow() }
    }

    // WANT fail
    @ParameterizedTest
    @ValueSource(ints = [6])
    fun refused(count: Int) {
    }
}

class FineSpec : FunSpec({
    // WANT fail
    test("is two a day") {
    }
})
