<testsuites>
  <testsuite name="/builds/phpunit/tests" tests="4" assertions="4" errors="0" warnings="0" failures="1" skipped="0">
    <testsuite name="Library\Tests\LoanTest" file="/builds/phpunit/tests/LoanTest.php" tests="4" assertions="4" errors="0" warnings="0" failures="1" skipped="0">
      <testsuite name="Library\Tests\LoanTest::testRefused" tests="2" assertions="2" errors="0" warnings="0" failures="1" skipped="0">
        <testcase name="testRefused with data set #0" class="Library\Tests\LoanTest" classname="Library.Tests.LoanTest" file="/builds/phpunit/tests/LoanTest.php" line="16" assertions="1" />
        <testcase name="testRefused with data set &quot;one (more)&quot;" class="Library\Tests\LoanTest" classname="Library.Tests.LoanTest" file="/builds/phpunit/tests/LoanTest.php" line="16" assertions="1">
          <failure type="PHPUnit\Framework\ExpectationFailedException" />
        </testcase>
      </testsuite>
      <testcase name="it_lends" class="Library\Tests\LoanTest" classname="Library.Tests.LoanTest" file="/builds/phpunit/tests/LoanTest.php" line="24" assertions="1" />
      <testcase name="testSetsADueDate" class="Library\Tests\LoanTest" classname="Library.Tests.LoanTest" file="/builds/phpunit/tests/LoanTest.php" line="7" assertions="1" />
    </testsuite>
  </testsuite>
</testsuites>
