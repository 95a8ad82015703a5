"""The marks that stand for special points. Shape tells them apart, so they survive a grey printer."""

from dataclasses import dataclass

from fitsheet.render import theme


@dataclass(frozen=True)
class Symbol:
    shape: str
    size: float
    fill: str | None
    stroke: str | None

    def scaled(self, area: float) -> "Symbol":
        return Symbol(self.shape, round(self.size * area, 1), self.fill, self.stroke)


OUTLIER = Symbol("diamond", 62, theme.FLAG, None)
ACKNOWLEDGED = Symbol("diamond", 48, "#ffffff", theme.MUTED)
INFLUENTIAL = Symbol("circle", 105, None, theme.INK)


def solid(colour: str, shape: str = "circle") -> Symbol:
    return Symbol(shape, 26, colour, colour)


def hollow(colour: str, shape: str = "circle") -> Symbol:
    return Symbol(shape, 26, "#ffffff", colour)
