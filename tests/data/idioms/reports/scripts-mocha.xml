<testsuite name="Mocha Tests" tests="30" failures="0" errors="7" skipped="1">
  <testcase classname="" name="is in two files" file="/builds/scripts/test/catalogue.test.js" />
  <testcase classname="" name="lends a book" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="" name="has its title on the next line" file="/builds/scripts/test/loans.test.js">
    <failure />
  </testcase>
  <testcase classname="" name="từ chối &quot;cuốn&quot; thứ sáu, it's &lt;late&gt; &amp; 5 &gt; 4" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="" name="fines 1 days" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="" name="reminds after 1 days" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="" name="fines 30 days" file="/builds/scripts/test/loans.test.js">
    <failure />
  </testcase>
  <testcase classname="" name="reminds after 30 days" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="" name="fines 0 days" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="" name="finds a book" file="/builds/scripts/test/search.test.js" />
  <testcase classname="" name="is in two files" file="/builds/scripts/test/search.test.js" />
  <testcase classname="sixth loan" name="is answered" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="sixth loan" name="is logged" file="/builds/scripts/test/loans.test.js">
    <skipped />
  </testcase>
  <testcase classname="first loan" name="is answered" file="/builds/scripts/test/loans.test.js">
    <failure />
  </testcase>
  <testcase classname="first loan" name="is logged" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="renewals" name="renews once" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="renewals twice" name="is refused" file="/builds/scripts/test/loans.test.js">
    <failure />
  </testcase>
  <testcase classname="returns" name="takes a book back" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="returns" name="takes two back" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="paying by card" name="clears the debt" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="paying by cash" name="clears the debt" file="/builds/scripts/test/loans.test.js">
    <failure />
  </testcase>
  <testcase classname="main shelf" name="sets a due date" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="main shelf" name="lends for a week or more" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="short shelf" name="sets a due date" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="short shelf" name="lends for a week or more" file="/builds/scripts/test/loans.test.js">
    <failure />
  </testcase>
  <testcase classname="twins" name="share a title" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="twins" name="share a title" file="/builds/scripts/test/loans.test.js">
    <failure />
  </testcase>
  <testcase classname="twins" name="both pass" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="twins" name="both pass" file="/builds/scripts/test/loans.test.js" />
  <testcase classname="holds of a branch" name="are kept" file="/builds/scripts/test/loans.test.js" />
</testsuite>
