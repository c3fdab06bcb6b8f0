"""The seeded fault of each of CWRU's 12 kHz drive-end records, and whether its signal shows it.

The grades are those of Smith and Randall, MSSP 64–65 (2015), as transcribed in LGDiMaggio/predictive-maintenance-mcp.
"""

from bearing_data.datasets.cwru import DRIVE_END_12K
from bearing_edge.verdict import Fault

_FIRST_RECORDS: dict[Fault, tuple[int, ...]] = {
    "inner_race": (105, 169, 209, 3001),
    "ball": (118, 185, 222, 3005),
    "outer_race": (130, 144, 156, 197, 234, 246, 258),
}
FAULTS = {
    record: fault
    for fault, firsts in _FIRST_RECORDS.items()
    for group in DRIVE_END_12K
    if group[0] in firsts
    for record in group
}
DIAGNOSABLE = FAULTS.keys() - {118, 119, 120, 185, 186, 187, 188, 198, 199, 200, 224, 225, 3001, 3002, 3003, 3004}
