<testsuite name="library.LoanTest">
  <testcase name="setsADueDate()" classname="library.LoanTest" />
  <testcase name="No more than five (5)" classname="library.LoanTest" />
  <testcase name="[1] 6" classname="library.LoanTest" />
  <testcase name="[2] 7" classname="library.LoanTest"><failure message="planted" /></testcase>
  <testcase name="after 1 days" classname="library.LoanTest" />
  <testcase name="after 2 days" classname="library.LoanTest" />
  <testcase name="isAnswered()" classname="library.LoanTest$Renewals"><failure message="planted" /></testcase>
</testsuite>
