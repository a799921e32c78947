<testsuites>
  <testsuite name="Library::LoanTest">
    <testcase name="test_refused" classname="Library::LoanTest"><failure message="planted" /></testcase>
    <testcase name="test_sets_a_due_date" classname="Library::LoanTest" />
  </testsuite>
  <testsuite name="Renewal::twice">
    <testcase name="test_0001_is refused" classname="Renewal::twice" />
  </testsuite>
</testsuites>
