"""Generated Vietnamese PRDs about a parcel depot. A use case reads the same in a PRD of any size."""

import os
import random

SEED = 10_000 * int(os.environ.get("UCLENS_SEED", "0"))
"""Picks other words for every document, so that figures need not come from text that was profiled."""
RULES = 5
"""Rules, and criteria, in each use case."""

_WHO = ("nhân viên kho", "tài xế", "người gửi", "người nhận", "điều phối viên", "trưởng ca")
_DOES = ("xác nhận", "chuyển tiếp", "kiểm đếm", "niêm phong", "hoàn trả", "bàn giao", "cân lại", "tạm giữ")
_WHAT = ("kiện hàng dễ vỡ", "phiếu gửi", "lô hàng đông lạnh", "bao thư bảo đảm", "chuyến xe liên tỉnh")
_WHEN = (
    "trước giờ đóng chuyến của bưu cục",
    "sau khi mã vạch đã được quét ở cửa kho",
    "trong lúc tuyến giao đang tạm ngừng",
    "khi địa chỉ nhận nằm ngoài vùng phục vụ",
    "vào ngày nghỉ lễ hoặc ngoài giờ làm việc",
)
_THEN = (
    "ghi lại thời điểm và người thực hiện vào sổ theo dõi",
    "báo ngay cho bưu cục đích để sắp xếp lại ca trực",
    "giữ nguyên cước phí đã báo cho đến hết ngày",
    "đưa yêu cầu vào hàng chờ để trưởng ca xem xét",
    "cập nhật hành trình mà người nhận đang theo dõi",
)

_OVERVIEW = """\
# {ticket} Vận hành kho trung chuyển

> ⚠️ **Lưu ý:** Tài liệu này mô tả nghiệp vụ ở mức sản phẩm, chưa gồm thiết kế kỹ thuật hay hợp đồng dữ liệu.

## Metadata

| Field | Value |
|---|---|
| **PRD ID** | {ticket} |
| **Version** | 1.0 |
| **Status** | approved |
| **Domain** | kho |

# Feature

Mỗi kiện hàng đi qua kho trung chuyển đều được quét, cân và xếp lên đúng chuyến xe. Hiện nay các bước này \
được ghi trên giấy, nên khi thất lạc thì không ai biết kiện hàng dừng ở đâu. Tính năng này đưa toàn bộ việc \
giao nhận trong kho lên một màn hình, để người gửi và bưu cục cùng thấy một hành trình.

# 1. Tổng quan

## a. User Story

- **Là một (As a)** nhân viên kho làm việc theo ca
- **Tôi muốn (I want to)** biết ngay mỗi kiện hàng phải đi chuyến nào và còn thiếu giấy tờ gì
- **Để (So that)** không kiện hàng nào bị bỏ lại qua đêm mà không có người chịu trách nhiệm

## b. Phạm vi

**In Scope**
- Nhận hàng từ xe, kiểm đếm theo bảng kê và lập biên bản khi có chênh lệch.
- Phân loại theo tuyến, niêm phong bao và bàn giao cho tài xế.
- Tạm giữ, hoàn trả và chuyển tiếp những kiện hàng không giao được.

**Out of Scope**
- Tính lương theo ca, bảo dưỡng xe và thủ tục hải quan cho hàng quốc tế.

## c. Phụ thuộc liên service

- Cần **bảng giá cước** hiện hành để tính lại cước khi cân nặng thực tế khác với khai báo.
- Cần **lịch chạy xe** của từng tuyến, kể cả các chuyến tăng cường dịp cao điểm.

## d. Quy ước

- Mọi mốc thời gian tính theo giờ Việt Nam; một ca làm việc kéo dài tám giờ.
- Thao tác bị từ chối không làm thay đổi trạng thái của kiện hàng.

# 2. Acceptance Criteria
"""

_USE_CASE = """\
#### {id}: {name}

**Actor:** {actor}

**Description:** {description}

**Pre-condition:**
- {before}

**Post-condition:**
- {after}

**AC liên quan:** {related}

**Business Rule**

| ID | Business Rule | Business Logic |
|----|---------------|----------------|
{rules}

> **Note (BR{rule}):** {note}

---
"""

_SCREEN = """\
### Screen {number}: {name}

| Thành phần | Chi tiết |
|------------|----------|
| **Screen** | Màn hình của {id} |
| **Components** | - Danh sách chờ xử lý<br>- Ô quét mã vạch |
| **Actions** | - Bấm lưu → {action} (BR{rule}) |

---
"""


class _Parts:
    """What one use case adds to each chapter."""

    def __init__(self, ticket, number):
        pick = random.Random(SEED + number).choice
        uc_id, first = f"{ticket}-UC{number}", (number - 1) * RULES + 1
        own = range(first, first + RULES)

        def event():
            return f"{pick(_WHO)} {pick(_DOES)} {pick(_WHAT)} {pick(_WHEN)}"

        name = f"{pick(_DOES).capitalize()} {pick(_WHAT)} tại cửa {number}"
        self.criteria = "\n".join(
            f"**AC{n}:** Khi {event()}, hệ thống {pick(_THEN)} ở quầy {n}. _(BR: {uc_id}-BR{n})_\n"
            for n in own
        )
        self.section = _USE_CASE.format(
            id=uc_id,
            name=name,
            actor=pick(_WHO).capitalize(),
            description=f"Mỗi khi {event()}, hệ thống {pick(_THEN)}, rồi {pick(_THEN)}.",
            before=f"Đã có {pick(_WHAT)} {pick(_WHEN)}.",
            after=f"Hệ thống đã {pick(_THEN)}.",
            related=", ".join(f"AC{n}" for n in own),
            rules="\n".join(
                f"| {uc_id}-BR{n} | Hệ thống PHẢI {pick(_THEN)} khi {event()} "
                f'| - Quá {n + 9} phút thì hiện "Đã quá hạn xử lý"<br>- Nếu {event()} thì {pick(_THEN)} |'
                for n in own
            ),
            rule=first,
            note=f"Quy tắc này vẫn áp dụng {pick(_WHEN)}.",
        )
        steps = "".join(f'    S{n - 1} --> S{n}["{pick(_DOES)} (BR{n})"]\n' for n in own)
        self.flow = f"### Luồng {number}\n\n```mermaid\nflowchart TD\n{steps}```\n"
        self.screen = _SCREEN.format(number=number, name=name, id=uc_id, action=pick(_THEN), rule=first)


def prd(ticket, use_cases):
    parts = [_Parts(ticket, number) for number in range(1, use_cases + 1)]
    return "\n".join(
        [
            _OVERVIEW.format(ticket=ticket),
            *(part.criteria for part in parts),
            "# 3. Use Case\n",
            *(part.section for part in parts),
            "# 4. UI/UX Guidelines\n\n## a. User Flow\n",
            *(part.flow for part in parts),
            "## b. Wireframe\n",
            *(part.screen for part in parts),
            "# Change Log\n\n| Version | Changes |\n|---|---|\n| 1.0 | Bản đầu tiên |\n",
        ]
    )


def use_cases_in(lines):
    """How many use cases bring a PRD nearest to this length."""
    one, two = (prd("X-1", count).count("\n") for count in (1, 2))
    return 1 + round((lines - one) / (two - one))
