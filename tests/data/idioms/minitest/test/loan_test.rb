require "minitest/autorun"

module Library
  module Shelf
    # WANT pass
    def test_sets_a_due_date; end
  end

  class LoanTest < Minitest::Test
    include Shelf

    # WANT fail
    def test_refused
      flunk "planted"
    end
  end
end

describe "Renewal" do
  describe "twice" do
    # WANT pass
    it "is refused" do
    end
  end
end
