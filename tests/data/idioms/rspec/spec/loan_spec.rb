module Library
  class Loan; end
end

RSpec.shared_examples "a shelf" do
  # WANT pass
  it("sets a due date") {}
end

RSpec.describe Library::Loan, "#renew" do
  context "when it is the first time" do
    # WANT pass
    it "is answered" do
    end

    it_behaves_like "a shelf"
  end

  # WANT fail
  context "when it is late" do
    it("is answered") { raise "planted" }
  end

  [1, 30].each do |days|
    # WANT fail
    it("fines #{days} days") { expect(days).to be < 30 }
  end

  describe "its limit" do
    subject { 5 }

    # WANT pass
    it { is_expected.to eq 5 }
  end

  # WANT not_run
  xit("is skipped") {}
end
