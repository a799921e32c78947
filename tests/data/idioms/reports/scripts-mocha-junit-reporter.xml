<testsuites name="Mocha Tests" tests="30" failures="7" skipped="1">
  <testsuite name="Root Suite" tests="11" failures="2">
    <testcase name="is in two files" classname="is in two files" />
    <testcase name="lends a book" classname="lends a book" />
    <testcase name="has its title on the next line" classname="has its title on the next line">
      <failure message="planted" type="AssertionError" />
    </testcase>
    <testcase name="từ chối &quot;cuốn&quot; thứ sáu, it's &lt;late&gt; &amp; 5 &gt; 4" classname="từ chối &quot;cuốn&quot; thứ sáu, it's &lt;late&gt; &amp; 5 &gt; 4" />
    <testcase name="fines 1 days" classname="fines 1 days" />
    <testcase name="reminds after 1 days" classname="reminds after 1 days" />
    <testcase name="fines 30 days" classname="fines 30 days">
      <failure message="The expression evaluated to a falsy value:    assert(days &lt; 30) " type="AssertionError" />
    </testcase>
    <testcase name="reminds after 30 days" classname="reminds after 30 days" />
    <testcase name="fines 0 days" classname="fines 0 days" />
    <testcase name="finds a book" classname="finds a book" />
    <testcase name="is in two files" classname="is in two files" />
  </testsuite>
  <testsuite name="sixth loan" tests="2" file="/builds/scripts/test/loans.test.js" failures="0" skipped="1">
    <testcase name="sixth loan is answered" classname="is answered" />
    <testcase name="sixth loan is logged" classname="is logged">
      <skipped />
    </testcase>
  </testsuite>
  <testsuite name="first loan" tests="2" file="/builds/scripts/test/loans.test.js" failures="1">
    <testcase name="first loan is answered" classname="is answered">
      <failure message="planted" type="AssertionError" />
    </testcase>
    <testcase name="first loan is logged" classname="is logged" />
  </testsuite>
  <testsuite name="renewals" tests="1" file="/builds/scripts/test/loans.test.js" failures="0">
    <testcase name="renewals renews once" classname="renews once" />
  </testsuite>
  <testsuite name="twice" tests="1" file="/builds/scripts/test/loans.test.js" failures="1">
    <testcase name="renewals twice is refused" classname="is refused">
      <failure message="planted" type="AssertionError" />
    </testcase>
  </testsuite>
  <testsuite name="returns" tests="2" file="/builds/scripts/test/loans.test.js" failures="0">
    <testcase name="returns takes a book back" classname="takes a book back" />
    <testcase name="returns takes two back" classname="takes two back" />
  </testsuite>
  <testsuite name="paying by card" tests="1" file="/builds/scripts/test/loans.test.js" failures="0">
    <testcase name="paying by card clears the debt" classname="clears the debt" />
  </testsuite>
  <testsuite name="paying by cash" tests="1" file="/builds/scripts/test/loans.test.js" failures="1">
    <testcase name="paying by cash clears the debt" classname="clears the debt">
      <failure message="'cash' == 'card'" type="AssertionError" />
    </testcase>
  </testsuite>
  <testsuite name="main shelf" tests="2" file="/builds/scripts/test/loans.test.js" failures="0">
    <testcase name="main shelf sets a due date" classname="sets a due date" />
    <testcase name="main shelf lends for a week or more" classname="lends for a week or more" />
  </testsuite>
  <testsuite name="short shelf" tests="2" file="/builds/scripts/test/loans.test.js" failures="1">
    <testcase name="short shelf sets a due date" classname="sets a due date" />
    <testcase name="short shelf lends for a week or more" classname="lends for a week or more">
      <failure message="The expression evaluated to a falsy value:    assert(days &gt;= 7) " type="AssertionError" />
    </testcase>
  </testsuite>
  <testsuite name="twins" tests="4" file="/builds/scripts/test/loans.test.js" failures="1">
    <testcase name="twins share a title" classname="share a title" />
    <testcase name="twins share a title" classname="share a title">
      <failure message="planted" type="AssertionError" />
    </testcase>
    <testcase name="twins both pass" classname="both pass" />
    <testcase name="twins both pass" classname="both pass" />
  </testsuite>
  <testsuite name="holds" tests="0" file="/builds/scripts/test/loans.test.js" failures="0" />
  <testsuite name="of a branch" tests="1" file="/builds/scripts/test/loans.test.js" failures="0">
    <testcase name="holds of a branch are kept" classname="are kept" />
  </testsuite>
</testsuites>
