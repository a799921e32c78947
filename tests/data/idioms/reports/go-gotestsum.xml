<testsuites tests="13" failures="5" errors="0">
  <testsuite tests="1" failures="0" name="example.test/library">
    <properties>
      <property name="go.version" value="go1.19.8 linux/amd64" />
    </properties>
    <testcase classname="example.test/library" name="TestBorrow" />
  </testsuite>
  <testsuite tests="12" failures="5" name="example.test/library/internal/library">
    <properties>
      <property name="go.version" value="go1.19.8 linux/amd64" />
    </properties>
    <testcase classname="example.test/library/internal/library" name="TestBorrow/sixth_loan/day/is_refused">
      <failure message="Failed" type="" />
    </testcase>
    <testcase classname="example.test/library/internal/library" name="TestBorrow/sixth_loan/day">
      <failure message="Failed" type="" />
    </testcase>
    <testcase classname="example.test/library/internal/library" name="TestBorrow">
      <failure message="Failed" type="" />
    </testcase>
    <testcase classname="example.test/library/internal/library" name="TestFines/a_month">
      <failure message="Failed" type="" />
    </testcase>
    <testcase classname="example.test/library/internal/library" name="TestFines">
      <failure message="Failed" type="" />
    </testcase>
    <testcase classname="example.test/library/internal/library" name="TestHolds/are_kept">
      <skipped message="=== RUN   TestHolds/are_kept" />
    </testcase>
    <testcase classname="example.test/library/internal/library" name="TestBorrow/first_loan" />
    <testcase classname="example.test/library/internal/library" name="TestFines/one_day" />
    <testcase classname="example.test/library/internal/library" name="TestReminders/after_1_days" />
    <testcase classname="example.test/library/internal/library" name="TestReminders/after_1_days#01" />
    <testcase classname="example.test/library/internal/library" name="TestReminders" />
    <testcase classname="example.test/library/internal/library" name="TestHolds" />
  </testsuite>
</testsuites>
