"""What each public data set holds, whom to credit, and where to get it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataSet:
    holds: str
    sensor: str
    layout: str
    credit: str
    page: str
    address: str | None = None
    """None if the publisher has no stable address that a program can fetch."""
    archive: str | None = None
    """The one file at that address, if the set comes as one."""


NASA_PAGE = (
    "https://www.nasa.gov/intelligent-systems-division/discovery-and-systems-health/pcoe/pcoe-data-set-repository/"
)
NASA_FILES = "https://phm-datasets.s3.amazonaws.com/NASA"

CATALOGUE = {
    "phm2012": DataSet(
        holds="17 runs to failure at 1800, 1650 and 1500 rpm",
        sensor="2 channels at 25600 Hz, 2560 samples every 10 s",
        layout="Learning_set/Bearing1_1/acc_00001.csv",
        credit='Nectoux et al., "PRONOSTIA", IEEE PHM 2012, FEMTO-ST; NASA Prognostics Data Repository',
        page=NASA_PAGE,
        address=NASA_FILES,
        archive="10.+FEMTO+Bearing.zip",
    ),
    "xjtu-sy": DataSet(
        holds="15 runs to failure at 2100, 2250 and 2400 rpm",
        sensor="2 channels at 25600 Hz, 32768 samples every 60 s",
        layout="35Hz12kN/Bearing1_1/1.csv",
        credit="Wang, Lei, Li and Li, doi:10.1109/TR.2018.2882682",
        page="https://github.com/WangBiaoXJTU/xjtu-sy-bearing-datasets",
    ),
    "ims": DataSet(
        holds="3 tests of 4 bearings at 2000 rpm, of which 4 failed",
        sensor="1 or 2 channels a bearing at 20480 Hz, 1 s every 10 min",
        layout="2nd_test/2004.02.12.10.32.39",
        credit="Qiu et al., Journal of Sound and Vibration 289 (2006); NASA Prognostics Data Repository",
        page=NASA_PAGE,
        address=NASA_FILES,
        archive="4.+Bearings.zip",
    ),
    "cwru": DataSet(
        holds="161 records of seeded faults and healthy bearings",
        sensor="drive end, fan end and base at 12000 or 48000 Hz, about 10 s",
        layout="105.mat",
        credit="Case Western Reserve University Bearing Data Center",
        page="https://engineering.case.edu/bearingdatacenter",
        address="https://engineering.case.edu/sites/default/files",
    ),
    "ottawa": DataSet(
        holds="60 records of faulty and healthy bearings at changing speed",
        sensor="1 channel and a shaft encoder at 200000 Hz, 10 s",
        layout="H-A-1.mat",
        credit="Huang and Baddour, doi:10.17632/v43hmbwxpm.2, CC BY 4.0",
        page="https://data.mendeley.com/datasets/v43hmbwxpm/2",
        address="https://data.mendeley.com/public-api/datasets",
    ),
}
