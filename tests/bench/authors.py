"""An author whose features are as full as those that a model wrote for the example."""

import re
from itertools import groupby

from tests.support.authors import entry, reply, scenario, tasks


def one_each(request, **options):
    """One scenario of six steps for each requirement."""
    entries = []
    for uc_id, task in tasks(request).items():
        requirements = groupby(task["Must cover"], key=lambda goal: goal.partition("/")[0])
        goals = [list(clauses) for _id, clauses in requirements]
        entries.append(entry(uc_id, [_scenario(number, covers) for number, covers in enumerate(goals, 1)]))
    return reply(*entries, **options)


def in_full(request, **options):
    """Two scenarios of six steps for each requirement."""
    entries = []
    for uc_id, task in tasks(request).items():
        requirements = groupby(task["Must cover"], key=lambda goal: goal.partition("/")[0])
        halves = [half for _id, (first, *others) in requirements for half in ([first], others or [first])]
        scenarios = [_scenario(number, covers) for number, covers in enumerate(halves, 1)]
        story = ["Là một nhân viên kho", "Tôi muốn biết chuyến của mỗi kiện hàng", "Để không bỏ sót kiện nào"]
        entries.append(entry(uc_id, scenarios, story=story))
    return reply(*entries, **options)


def _scenario(number, covers):
    parcel, minutes = f'"KH-{7000 + number}"', int(re.search(r"\d+", covers[0])[0]) + 9
    return scenario(
        f"Kiện hàng thứ {number} chờ quá {minutes} phút thì được chuyển cho trưởng ca xem xét",
        covers,
        given=[
            f'kiện hàng {parcel} nặng {number} kg đã được quét ở cửa kho "Sóng Thần"',
            f"kiện hàng {parcel} đã chờ xử lý {minutes} phút",
            'nhân viên kho "Nguyễn Thị Mai" đang mở danh sách chờ xử lý',
        ],
        when=f"nhân viên kho xác nhận kiện hàng {parcel}",
        then=[
            'nhân viên kho thấy thông báo "Đã quá hạn xử lý"',
            f"hành trình của kiện hàng {parcel} có {number + 1} chặng",
        ],
    )
