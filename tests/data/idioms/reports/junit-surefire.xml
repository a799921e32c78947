<testsuite name="library.LoanTest">
  <testcase name="setsADueDate" classname="library.LoanTest" />
  <testcase name="isAnswered" classname="library.LoanTest" />
  <testcase name="refused(int)[1]" classname="library.LoanTest" />
  <testcase name="refused(int)[2]" classname="library.LoanTest"><failure message="planted" /></testcase>
  <testcase name="reminds{int}[1]" classname="library.LoanTest" />
  <testcase name="reminds{int}[2]" classname="library.LoanTest" />
  <testcase name="isAnswered" classname="library.LoanTest$Renewals"><failure message="planted" /></testcase>
</testsuite>
