# @trace.id: SHOP-15-UC1
# @trace.title: Tích điểm sau khi nhận hàng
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
# @trace.business_rules: SHOP-15-UC1-BR1, SHOP-15-UC1-BR2, SHOP-15-UC1-BR3
# @uclens.format: 1
# @uclens.highest: 8
# @uclens.context: section=028e08dd conventions=12b78cef assumptions=e3b0c442
# @uclens.covered: AC1=a2114ac8.4aed AC2=7d621a31.f698 AC3=346b09ba.acd2 BR1=85adec5d BR2=9d7c45e4 BR3=5947ce9a
# @uclens.scenarios: SC1=1.0/e670eedc/c6996861 SC2=1.0/3efa8caa/5b12fe0a SC3=1.0/cee39944/9b4b6ab4
# @uclens.scenarios: SC4=1.0/12d8d956/334625aa SC5=1.0/aab6c6be/5ab6bda4 SC6=1.0/1a8e166f/a38f3c14
# @uclens.scenarios: SC7=1.0/4025cfb8/2534410a SC8=1.0/a0168405/70282480
# @uclens.text: 19b79c 2b6b3b 439b21 5a2080 6d1dc7 9436ec 961b49 ab0f79 ae4b97

Feature: Tích điểm sau khi nhận hàng
  Là một thành viên
  Tôi muốn được cộng điểm thưởng cho mỗi đơn hàng đã giao
  Để tiết kiệm hơn ở những lần mua sau

  # NHÓM 1: Tích điểm theo tiền sách

  # Covers: AC1
  # @trace.scenario: SHOP-15-UC1-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR1
  @happy
  Scenario Outline: Đơn hàng đã giao được 1 điểm cho mỗi 10.000 đồng tiền sách, bỏ phần lẻ
    Given thành viên có số dư điểm là 100 điểm
    And thành viên có một đơn hàng đang giao với <tiền sách> đồng tiền sách, đặt lúc không thuộc hạng Vàng
    When đơn hàng được giao thành công
    Then thành viên thấy ngay đơn hàng được cộng <điểm được cộng> điểm ở trang "Điểm của tôi"
    And thành viên thấy số dư điểm là <số dư mới> điểm

    Examples:
      | tiền sách | điểm được cộng | số dư mới |
      | 10.000    | 1              | 101       |
      | 259.000   | 25             | 125       |
      | 260.000   | 26             | 126       |

  # Covers: —
  # @trace.scenario: SHOP-15-UC1-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR1
  @edge
  Scenario: Đơn hàng dưới 10.000 đồng tiền sách không được điểm thưởng
    Given thành viên có số dư điểm là 100 điểm
    And thành viên có một đơn hàng đang giao với 9.999 đồng tiền sách, đặt lúc không thuộc hạng Vàng
    When đơn hàng được giao thành công
    Then thành viên thấy số dư điểm vẫn là 100 điểm ở trang "Điểm của tôi"

  # Covers: AC1
  # @trace.scenario: SHOP-15-UC1-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR1
  @alternative
  Scenario: Điểm thưởng được tính sau mã giảm giá và không gồm phí giao hàng
    Given thành viên có số dư điểm là 100 điểm
    And thành viên có một đơn hàng đang giao, đặt lúc không thuộc hạng Vàng
    And đơn hàng có tổng giá sách 300.000 đồng trước giảm giá, mã giảm giá 10% và phí giao hàng 30.000 đồng
    When đơn hàng được giao thành công
    Then thành viên thấy đơn hàng được cộng 27 điểm ở trang "Điểm của tôi"
    And thành viên thấy số dư điểm là 127 điểm

  # Covers: —
  # @trace.scenario: SHOP-15-UC1-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR1
  @edge
  Scenario: Một đơn hàng không được cộng điểm lần thứ hai
    Given thành viên có một đơn hàng đã giao với 259.000 đồng tiền sách
    And số dư điểm là 125 điểm, đã gồm 25 điểm của đơn hàng đó
    When đơn hàng đó được ghi nhận giao thành công thêm một lần nữa
    Then thành viên thấy số dư điểm vẫn là 125 điểm ở trang "Điểm của tôi"

  # NHÓM 2: Điểm thưởng hạng Vàng

  # Covers: AC2
  # @trace.scenario: SHOP-15-UC1-SC5
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR2
  @alternative
  Scenario: Thành viên hạng Vàng được gấp đôi số điểm đã làm tròn
    Given thành viên hạng Vàng có số dư điểm là 100 điểm
    And thành viên có một đơn hàng đang giao với 259.000 đồng tiền sách, đặt lúc đã thuộc hạng Vàng
    When đơn hàng được giao thành công
    Then thành viên thấy đơn hàng được cộng 50 điểm ở trang "Điểm của tôi"
    And thành viên thấy số dư điểm là 150 điểm

  # Covers: —
  # @trace.scenario: SHOP-15-UC1-SC6
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR2
  @edge
  Scenario Outline: Hạng tại lúc đặt hàng quyết định số điểm dù sau đó hạng thay đổi
    Given thành viên có số dư điểm là 100 điểm
    And thành viên có một đơn hàng đang giao với 259.000 đồng tiền sách, đặt lúc <hạng lúc đặt>
    And hiện nay thành viên <hạng hiện nay>
    When đơn hàng được giao thành công
    Then thành viên thấy đơn hàng được cộng <điểm được cộng> điểm ở trang "Điểm của tôi"
    And thành viên thấy số dư điểm là <số dư mới> điểm

    Examples:
      | hạng lúc đặt         | hạng hiện nay             | điểm được cộng | số dư mới |
      | chưa thuộc hạng Vàng | đã lên hạng Vàng          | 25             | 125       |
      | đang thuộc hạng Vàng | không còn thuộc hạng Vàng | 50             | 150       |

  # NHÓM 3: Đơn hàng chưa giao

  # Covers: —
  # @trace.scenario: SHOP-15-UC1-SC7
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR3
  @alternative
  Scenario: Đơn hàng đang giao chỉ hiện điểm đang chờ, chưa được cộng điểm
    Given thành viên đã đăng nhập và có số dư điểm là 100 điểm trước khi đặt hàng
    And đơn hàng của thành viên có 259.000 đồng tiền sách, không dùng điểm thưởng và đang được giao
    When thành viên nhấp mở trang "Điểm của tôi"
    Then thành viên thấy dòng "Điểm đang chờ" của đơn hàng
    And thành viên thấy số dư điểm vẫn là 100 điểm

  # Covers: AC3
  # @trace.scenario: SHOP-15-UC1-SC8
  # @trace.sc_version: 1.0
  # @trace.business_rules: SHOP-15-UC1-BR3
  @negative
  Scenario: Đơn hàng bị hủy trước khi giao không được cộng điểm
    Given thành viên có số dư điểm là 100 điểm
    And thành viên có một đơn hàng đang giao với 259.000 đồng tiền sách, không dùng điểm thưởng
    And đơn hàng đang hiện dòng "Điểm đang chờ"
    When đơn hàng bị hủy trước khi đến tay thành viên
    Then thành viên thấy số dư điểm vẫn là 100 điểm ở trang "Điểm của tôi"
    And thành viên không còn thấy dòng "Điểm đang chờ" của đơn hàng

# === PRD COVERAGE ===
#   AC1 → SC1, SC3
#   AC2 → SC5
#   AC3 → SC8
#   SHOP-15-UC1-BR1 → SC1, SC2, SC3, SC4
#   SHOP-15-UC1-BR2 → SC5, SC6
#   SHOP-15-UC1-BR3 → SC7, SC8
