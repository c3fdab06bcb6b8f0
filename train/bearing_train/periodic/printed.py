"""The paper's split and its figures as printed, to stand beside ours."""

TRAINING = ("1_1", "1_2", "2_1", "2_2", "3_1", "3_2")
TABLE_5 = {
    "1_3": (0.102, 0.078, 0.401),
    "1_4": (0.138, 0.114, 0.644),
    "1_5": (0.125, 0.106, 0.421),
    "1_6": (0.067, 0.048, 0.766),
    "1_7": (0.077, 0.062, 0.541),
    "2_3": (0.139, 0.110, 1.067),
    "2_4": (0.324, 0.267, 1.248),
    "2_5": (0.126, 0.093, 0.731),
    "2_6": (0.407, 0.364, 0.744),
    "2_7": (0.373, 0.322, 0.711),
    "3_3": (0.124, 0.251, 1.210),
}
"""RMSE, MAE and MAPE of each test bearing."""

AVERAGES = {
    "Complete": (0.152, 0.133, 0.723),
    "No embedding": (0.306, 0.253, 1.570),
    "No augmentation": (0.241, 0.200, 1.216),
    "Original TimesNet block": (0.198, 0.175),
    "CWT inputs": (0.313, 0.266, 1.993),
    "STFT inputs": (0.256, 0.212, 1.345),
}
"""Table 6, and the text for TimesNet."""

STATISTIC_GAINS = (486, 990, 961, 854, 223, 324, 80, 750, 721, 129, 432, 244)
BAND_GAINS = (967, 663, 409, 406, 130, 216, 679, 622, 92, 86, 75, 73, 70, 70, 66)
"""Table 2, in the order of Table 1."""


def columns(figures: tuple[float, ...]) -> dict[str, float]:
    return dict(zip(("Paper's RMSE", "Paper's MAE", "Paper's MAPE"), figures, strict=False))
