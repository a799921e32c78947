# @trace.id: SHOP-15-UC2
# @trace.title: Dùng điểm khi thanh toán
# @trace.revision: 1
# @trace.domain: loyalty
# @trace.platform: web
# @trace.service: —
# @trace.module: python-service
# @trace.status: draft
# @trace.author: AI-generated
# @trace.created_at: 2026-12-26
# @trace.prd: SHOP-15
# @trace.prd_version: 1.0
# @trace.bdd_version: 1.0
# @trace.business_rules: SHOP-15-UC2-BR4, SHOP-15-UC2-BR5, SHOP-15-UC2-BR6
# @uclens.format: 1
# @uclens.highest: 9
# @uclens.context: section=d31c5835 conventions=12b78cef assumptions=e3b0c442
# @uclens.covered: AC4=3d2fca36.9543 AC5=62e8d1c4.5ea7 AC6=cbc32c67.de2b BR4=5d543b96 BR5=a56464a3 BR6=0c4c1a63
# @uclens.scenarios: SC1=1.0/a004779f/a902a8b3 SC2=1.0/8a0d327c/d901a374 SC3=1.0/22667cbc/9df6ea68
# @uclens.scenarios: SC4=1.0/1032da0c/fa83c6c6 SC5=1.0/d538ee14/ec2f80fd SC6=1.0/60796cdc/16e4ffc8
# @uclens.scenarios: SC7=1.0/f1067d82/cf688360 SC8=1.0/404082e3/af6e9742 SC9=1.0/da851951/81958138
# @uclens.text: 0dedff 19b79c 559fbb 607dd6 63df80 7065b4 747f75 7869f6 dbb3b0

Feature: Dùng điểm khi thanh toán
  Là một thành viên
  Tôi muốn dùng điểm thưởng ở bước thanh toán
  Để trả bớt tiền sách của đơn hàng đang đặt

  # NHÓM 1: Trả tiền sách bằng điểm

  # Covers: AC4
  # @trace.scenario: SHOP-15-UC2-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR4
  @happy
  Scenario: Dùng 100 điểm giảm 50.000 đồng mà chưa trừ số dư điểm
    Given thành viên đã đăng nhập và có số dư điểm là 300 điểm
    And thành viên đang ở bước thanh toán với 400.000 đồng tiền sách và số tiền phải trả là 430.000 đồng, đã gồm phí giao hàng
    When thành viên nhập 100 điểm để dùng
    Then thành viên thấy số tiền phải trả giảm 50.000 đồng, còn 380.000 đồng
    And thành viên thấy số dư điểm vẫn là 300 điểm

  # Covers: —
  # @trace.scenario: SHOP-15-UC2-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR4
  @happy
  Scenario: Số dư điểm giảm khi thanh toán thành công
    Given thành viên đã đăng nhập và có số dư điểm là 300 điểm
    And thành viên đang ở bước thanh toán và đã nhập 100 điểm cho đơn hàng có 400.000 đồng tiền sách
    When thành viên thanh toán thành công
    Then thành viên thấy số dư điểm còn 200 điểm ở trang "Điểm của tôi"

  # Covers: —
  # @trace.scenario: SHOP-15-UC2-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR4
  @negative
  Scenario: Số dư điểm giữ nguyên khi thanh toán thất bại
    Given thành viên đã đăng nhập và có số dư điểm là 300 điểm
    And thành viên đang ở bước thanh toán và đã nhập 100 điểm cho đơn hàng có 400.000 đồng tiền sách
    When lần thanh toán của thành viên thất bại
    Then thành viên thấy số dư điểm vẫn là 300 điểm ở trang "Điểm của tôi"

  # NHÓM 2: Mức tối thiểu và số dư điểm

  # Covers: —
  # @trace.scenario: SHOP-15-UC2-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR4, SHOP-15-UC2-BR5
  @edge
  Scenario Outline: Thành viên dùng được từ đúng 20 điểm đến hết số dư điểm
    Given thành viên đã đăng nhập và có số dư điểm là 150 điểm
    And thành viên đang ở bước thanh toán với 400.000 đồng tiền sách và số tiền phải trả là 430.000 đồng, đã gồm phí giao hàng
    When thành viên nhập <số điểm> điểm để dùng
    Then thành viên thấy số tiền phải trả còn <số tiền còn lại> đồng

    Examples:
      | số điểm | số tiền còn lại |
      | 20      | 420.000         |
      | 150     | 355.000         |

  # Covers: AC5
  # @trace.scenario: SHOP-15-UC2-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR5
  @negative
  Scenario: Dùng ít hơn 20 điểm bị từ chối
    Given thành viên đã đăng nhập và có số dư điểm là 150 điểm
    And thành viên đang ở bước thanh toán với 400.000 đồng tiền sách và số tiền phải trả là 430.000 đồng, đã gồm phí giao hàng
    When thành viên nhập 19 điểm để dùng
    Then thành viên thấy thông báo "Cần dùng ít nhất 20 điểm"
    And thành viên thấy số tiền phải trả vẫn là 430.000 đồng

  # Covers: AC5
  # @trace.scenario: SHOP-15-UC2-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR5
  @negative
  Scenario: Dùng nhiều hơn số dư điểm bị từ chối
    Given thành viên đã đăng nhập và có số dư điểm là 150 điểm
    And thành viên đang ở bước thanh toán với 400.000 đồng tiền sách và số tiền phải trả là 430.000 đồng, đã gồm phí giao hàng
    When thành viên nhập 151 điểm để dùng
    Then thành viên thấy thông báo "Bạn không đủ điểm"
    And thành viên thấy số tiền phải trả vẫn là 430.000 đồng

  # NHÓM 3: Mức tối đa 50% tiền sách

  # Covers: —
  # @trace.scenario: SHOP-15-UC2-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR6
  @edge
  Scenario: Điểm thưởng trả được đúng 50% tiền sách
    Given thành viên đã đăng nhập và có số dư điểm là 300 điểm
    And thành viên đang ở bước thanh toán với 200.000 đồng tiền sách và số tiền phải trả là 230.000 đồng, đã gồm phí giao hàng
    When thành viên nhập 200 điểm để dùng
    Then thành viên thấy số tiền phải trả giảm 100.000 đồng, còn 130.000 đồng

  # Covers: AC6
  # @trace.scenario: SHOP-15-UC2-SC8
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR6
  @negative
  Scenario: Dùng điểm vượt 50% tiền sách bị từ chối
    Given thành viên đã đăng nhập và có số dư điểm là 300 điểm
    And thành viên đang ở bước thanh toán với 200.000 đồng tiền sách và số tiền phải trả là 230.000 đồng, đã gồm phí giao hàng
    When thành viên nhập 201 điểm để dùng
    Then thành viên thấy thông báo "Điểm chỉ trả được tối đa 50% tiền sách"
    And thành viên thấy số tiền phải trả vẫn là 230.000 đồng

  # Covers: AC6
  # @trace.scenario: SHOP-15-UC2-SC9
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC2-BR6
  @negative
  Scenario: Mã giảm giá làm giảm số điểm tối đa được dùng
    Given thành viên đã đăng nhập và có số dư điểm là 300 điểm
    And thành viên đang ở bước thanh toán với tổng giá sách 200.000 đồng trước giảm giá, mã giảm giá 10% và phí giao hàng 30.000 đồng
    When thành viên nhập 181 điểm để dùng
    Then thành viên thấy thông báo "Điểm chỉ trả được tối đa 50% tiền sách"
    And thành viên thấy số tiền phải trả vẫn là 210.000 đồng

# === PRD COVERAGE ===
#   AC4 → SC1
#   AC5 → SC5, SC6
#   AC6 → SC8, SC9
#   SHOP-15-UC2-BR4 → SC1, SC2, SC3, SC4
#   SHOP-15-UC2-BR5 → SC4, SC5, SC6
#   SHOP-15-UC2-BR6 → SC7, SC8, SC9
