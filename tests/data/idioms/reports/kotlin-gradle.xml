<testsuites>
  <testsuite name="library.LoanTest">
    <testcase name="lends a book (or two)()" classname="library.LoanTest" />
    <testcase name="[1] count=6" classname="library.LoanTest"><failure message="planted" /></testcase>
  </testsuite>
  <testsuite name="library.FineSpec">
    <testcase name="is two a day" classname="library.FineSpec"><failure message="planted" /></testcase>
  </testsuite>
</testsuites>
