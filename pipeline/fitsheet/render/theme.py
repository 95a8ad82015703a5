"""Sizes, colours and fonts that text and charts share. Lengths are CSS pixels, 96 to the inch."""

from dataclasses import dataclass
from functools import cache

from fitsheet.resources import bundled

FONTS = bundled("templates") / "fonts"
SANS = "Source Sans 3"
FACES = (
    (SANS, 400, "SourceSans3-Regular"),
    (SANS, 600, "SourceSans3-Semibold"),
    ("Source Serif 4", 600, "SourceSerif4Subhead-Semibold"),
)
"""Family, weight and file stem."""
FALLBACKS = "'Noto Sans CJK SC', 'PingFang SC', 'Microsoft YaHei', sans-serif"

TEXT_WIDTH = 672
MAIN_WIDTH, SIDE_WIDTH = 452, 196
CHART_GAP = 12
TOP_MARGIN, BOTTOM_MARGIN = 66, 58
TABLE_TEXT, CHART_TEXT = 11, 10.5

INK = "#1c2329"
MUTED = "#5b6670"
RULE = "#8b959e"
HAIRLINE = "#dde1e5"
SHADE = "#f1efea"
STRIPE = "#f6f7f8"
DOT = "#6b7783"
FAINT_DOT = "#c3cad1"
FLAG = "#c2410c"
VERDICT_COLOURS = {"sound": "#17705a", "caution": "#946200", "unreliable": "#b3261e", "skipped": MUTED}

_READABLE_LUMINANCE = 0.18  # A contrast of 4.5 to 1 on white, as WCAG asks of text.


@dataclass(frozen=True)
class Paper:
    width: float
    height: float

    @property
    def side_margin(self) -> float:
        return (self.width - TEXT_WIDTH) / 2


PAPERS = {"A4": Paper(793.7, 1122.52), "Letter": Paper(816, 1056)}


@dataclass(frozen=True)
class Palette:
    """The accent, and its tints from dark to pale."""

    accent: str
    thread: str
    inner_band: str
    outer_band: str
    wash: str


@cache
def palette(accent: str) -> Palette:
    channels = [channel / 255 for channel in bytes.fromhex(accent[1:])]
    while _luminance(channels) > _READABLE_LUMINANCE:
        channels = [channel * 0.95 for channel in channels]
    return Palette(*(_tint(channels, strength) for strength in (1, 0.6, 0.26, 0.11, 0.06)))


def _luminance(channels: list[float]) -> float:
    red, green, blue = (channel**2.2 for channel in channels)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _tint(channels: list[float], strength: float) -> str:
    return "#" + bytes(round(255 * (1 - strength * (1 - channel))) for channel in channels).hex()
