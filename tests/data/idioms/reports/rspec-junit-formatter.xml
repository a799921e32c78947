<testsuite name="rspec" tests="7" skipped="1" failures="2" errors="0">
  <properties>
    <property name="seed" value="45406" />
  </properties>
  <testcase classname="spec.loan_spec" name="Library::Loan#renew fines 1 days" file="./spec/loan_spec.rb" />
  <testcase classname="spec.loan_spec" name="Library::Loan#renew fines 30 days" file="./spec/loan_spec.rb">
    <failure message="expected: &lt; 30      got:   30" type="RSpec::Expectations::ExpectationNotMetError" />
  </testcase>
  <testcase classname="spec.loan_spec" name="Library::Loan#renew is skipped" file="./spec/loan_spec.rb">
    <skipped />
  </testcase>
  <testcase classname="spec.loan_spec" name="Library::Loan#renew when it is the first time is answered" file="./spec/loan_spec.rb" />
  <testcase classname="spec.loan_spec" name="Library::Loan#renew when it is the first time behaves like a shelf sets a due date" file="./spec/loan_spec.rb" />
  <testcase classname="spec.loan_spec" name="Library::Loan#renew when it is late is answered" file="./spec/loan_spec.rb">
    <failure message="planted" type="RuntimeError" />
  </testcase>
  <testcase classname="spec.loan_spec" name="Library::Loan#renew its limit is expected to eq 5" file="./spec/loan_spec.rb" />
</testsuite>
