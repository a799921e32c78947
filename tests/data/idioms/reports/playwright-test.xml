<testsuites id="" name="" tests="8" failures="1" skipped="2" errors="0">
  <testsuite name="loans.spec.ts" hostname="desktop" tests="4" failures="0" skipped="1" errors="0">
    <testcase name="loans › lends a book" classname="loans.spec.ts">
      <properties>
        <property name="serial" value="" />
      </properties>
    </testcase>
    <testcase name="loans › is expected to fail" classname="loans.spec.ts">
      <properties>
        <property name="serial" value="" />
        <property name="fail" value="" />
      </properties>
    </testcase>
    <testcase name="lends a book" classname="loans.spec.ts" />
    <testcase name="is for some other day" classname="loans.spec.ts">
      <properties>
        <property name="skip" value="not today" />
      </properties>
      <skipped />
    </testcase>
  </testsuite>
  <testsuite name="loans.spec.ts" hostname="phone" tests="4" failures="1" skipped="1" errors="0">
    <testcase name="loans › lends a book" classname="loans.spec.ts">
      <properties>
        <property name="serial" value="" />
      </properties>
    </testcase>
    <testcase name="loans › is expected to fail" classname="loans.spec.ts">
      <properties>
        <property name="serial" value="" />
        <property name="fail" value="" />
      </properties>
    </testcase>
    <testcase name="lends a book" classname="loans.spec.ts">
      <failure message="expect(received).toBe(expected) // Object.is equality" type="expect.toBe" />
    </testcase>
    <testcase name="is for some other day" classname="loans.spec.ts">
      <properties>
        <property name="skip" value="not today" />
      </properties>
      <skipped />
    </testcase>
  </testsuite>
</testsuites>
