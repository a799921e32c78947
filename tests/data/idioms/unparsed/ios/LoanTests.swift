final class LoanTests: XCTestCase {
    // WANT pass
    func testRenews() throws {}
}
