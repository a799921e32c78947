<testsuites>
  <testsuite name="all">
    <testcase name="loans lends a book" classname="test.loans" />
    <testcase name="tests::refuses" classname="library::loans"><failure message="planted" /></testcase>
    <testcase name="testRenews" classname="LibraryTests.LoanTests" />
  </testsuite>
</testsuites>
