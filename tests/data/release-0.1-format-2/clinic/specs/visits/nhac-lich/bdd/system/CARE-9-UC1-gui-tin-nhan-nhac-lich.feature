# @trace.id: CARE-9-UC1
# @trace.title: Gửi tin nhắn nhắc lịch
# @trace.revision: 1
# @trace.domain: visits
# @trace.platform: system
# @trace.service: —
# @trace.module: python-fastapi
# @trace.status: draft
# @trace.author: AI-generated
# @trace.created_at: 2026-12-31
# @trace.prd: CARE-9
# @trace.prd_version: 1.0
# @trace.bdd_version: 1.0
# @trace.business_rules: CARE-9-UC1-BR1, CARE-9-UC1-BR2
# @uclens.format: 2
# @uclens.prd: section=838a24e3-9915d conventions=f798e766-73d41 assumptions=e3b0c442 overview=d04a87d5 chapters=ead31da8 covered=AC1,AC2,BR1,BR2
# @uclens.written: highest=4 scenarios=1-4 lines=3ca9f8,615b03,6747e7,7f85ce,9f09c4,b2892e,b3557f,b4e512,bfdde7,cb8b22,ed6f69
# @uclens.question: AC1, BR1 — Tin nhắn nhắc lịch được gửi trước giờ khám 24 giờ (theo AC1) hay 48 giờ (theo BR1)? Các kịch bản đang tạm theo 48 giờ.

Feature: Gửi tin nhắn nhắc lịch
  Là một bệnh nhân
  Tôi muốn nhận tin nhắn nhắc lịch trước giờ khám
  Để không bỏ lỡ lịch khám sắp tới

  Background:
    Given hồ sơ của bệnh nhân "An" có số điện thoại "0900000001"

  # NHÓM 1: Thời điểm nhắc lịch

  # Open question: Gửi trước giờ khám 24 giờ (AC1) hay 48 giờ (BR1)?
  # Covers: AC1
  # @trace.scenario: CARE-9-UC1-SC1
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-9-UC1-BR1
  # @uclens.scenario: 1.0/c1bc1aef/abc7a3e1 AC1=a46e9cd2-b20ef BR1=0269bcec-bb711 clauses=13e2f
  @happy @needs-decision
  Scenario: Bệnh nhân nhận đúng một tin nhắn trước giờ khám 48 giờ
    Given thời điểm hiện tại là "09:58 ngày 12/03/2030"
    And cài đặt nhắc lịch của bệnh nhân "An" là "bật"
    And bệnh nhân "An" có lịch khám ở trạng thái "Booked" lúc "10:00 ngày 14/03/2030"
    When 1 phút trôi qua
    Then số tin nhắn đã gửi cho bệnh nhân "An" phải là 0
    When 1 phút trôi qua
    Then hệ thống gửi tin nhắn nhắc lịch đến số "0900000001" lúc "10:00 ngày 12/03/2030"
    When 2880 phút trôi qua
    Then số tin nhắn đã gửi cho bệnh nhân "An" phải là 1

  # NHÓM 2: Giờ yên tĩnh

  # Open question: Gửi trước giờ khám 24 giờ (AC1) hay 48 giờ (BR1)?
  # Covers: —
  # @trace.scenario: CARE-9-UC1-SC2
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-9-UC1-BR1
  # @uclens.scenario: 1.0/2cedaf12/f3cb2b2f BR1=0269bcec-bb711 clauses=13e2f,7b436
  @edge @needs-decision
  Scenario Outline: Tin nhắn đến hạn sát ngoài giờ yên tĩnh được gửi ngay
    Given thời điểm hiện tại là "<giờ hiện tại> ngày 12/03/2030"
    And cài đặt nhắc lịch của bệnh nhân "An" là "bật"
    And bệnh nhân "An" có lịch khám ở trạng thái "Booked" lúc "<giờ khám> ngày 14/03/2030"
    When 1 phút trôi qua
    Then hệ thống gửi tin nhắn nhắc lịch đến số "0900000001" lúc "<giờ gửi> ngày 12/03/2030"
    And số tin nhắn đã gửi cho bệnh nhân "An" phải là 1

    Examples:
      | giờ hiện tại | giờ khám | giờ gửi |
      | 20:58        | 20:59    | 20:59   |
      | 06:59        | 07:00    | 07:00   |
      | 07:00        | 07:01    | 07:01   |

  # Open question: Gửi trước giờ khám 24 giờ (AC1) hay 48 giờ (BR1)?
  # Covers: —
  # @trace.scenario: CARE-9-UC1-SC3
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-9-UC1-BR1
  # @uclens.scenario: 1.0/ff49b493/14fa910d BR1=0269bcec-bb711 clauses=7b436
  @alternative @needs-decision
  Scenario Outline: Tin nhắn rơi vào giờ yên tĩnh được gửi lúc 07:00 kế tiếp
    Given thời điểm hiện tại là "<giờ hiện tại> ngày 12/03/2030"
    And cài đặt nhắc lịch của bệnh nhân "An" là "bật"
    And bệnh nhân "An" có lịch khám ở trạng thái "Booked" lúc "<giờ khám> ngày 14/03/2030"
    When <số phút đến 06 59> phút trôi qua
    Then số tin nhắn đã gửi cho bệnh nhân "An" phải là 0
    When 1 phút trôi qua
    Then hệ thống gửi tin nhắn nhắc lịch đến số "0900000001" lúc "07:00 ngày <ngày gửi>"
    And số tin nhắn đã gửi cho bệnh nhân "An" phải là 1

    Examples:
      | giờ hiện tại | giờ khám | số phút đến 06 59 | ngày gửi   |
      | 20:59        | 21:00    | 600               | 13/03/2030 |
      | 06:58        | 06:59    | 1                 | 12/03/2030 |

  # NHÓM 3: Tắt nhắc lịch

  # Covers: AC2
  # @trace.scenario: CARE-9-UC1-SC4
  # @trace.sc_version: 1.0
  # @trace.business_rules: CARE-9-UC1-BR2
  # @uclens.scenario: 1.0/2bf30e18/5854fe4a AC2=2d2ad9c3-12c93 BR2=fcc44b23-a9ac5 clauses=03964,13ef0
  @negative
  Scenario: Bệnh nhân đã tắt nhắc lịch không nhận tin nhắn nào và được ghi nhận "Đã bỏ qua"
    Given thời điểm hiện tại là "09:59 ngày 12/03/2030"
    And cài đặt nhắc lịch của bệnh nhân "An" là "tắt"
    And bệnh nhân "An" có lịch khám ở trạng thái "Booked" lúc "10:00 ngày 14/03/2030"
    When 2881 phút trôi qua
    Then số tin nhắn đã gửi cho bệnh nhân "An" phải là 0
    And hệ thống lưu ghi nhận "Đã bỏ qua" cho lần nhắc lịch của bệnh nhân "An"

# === PRD COVERAGE ===
#   AC1 → SC1
#   AC2 → SC4
#   CARE-9-UC1-BR1 → SC1, SC2, SC3
#   CARE-9-UC1-BR2 → SC4
