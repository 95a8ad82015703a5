"""A render worker's first task: a token piece of its work, which loads the libraries that the real ones need."""

from contextlib import suppress

from fitsheet.errors import SetupError
from fitsheet.render import theme


def warm_typesetter() -> None:
    from fitsheet.render.pdf.typesetting import LayoutTask

    with suppress(SetupError):  # The first task reports it.
        LayoutTask("<p>1</p>", f"p {{font-family: '{theme.SANS}'}}").run()


def warm_drawer() -> None:
    import altair as alt

    from fitsheet.render.pdf.vectors import converter

    converter().vegalite_to_vega(alt.Chart(alt.NamedData("rows"), mark="point").to_dict(validate=False))


def warm_for_briefs() -> None:
    """One task draws briefs and sets them."""
    warm_drawer()
    warm_typesetter()
