<testsuites>
  <testsuite name="Library.Tests.dll">
    <testcase name="Refused(count: 6.5)" classname="Library.Tests.LoanTests" />
    <testcase name="Refused(count: 7)" classname="Library.Tests.LoanTests"><failure message="planted" /></testcase>
    <testcase name="No more than five" classname="Library.Tests.LoanTests" />
    <testcase name="Library.Tests.LoanTests+Renewals.Refused" classname="Library.Tests.LoanTests+Renewals" />
  </testsuite>
</testsuites>
