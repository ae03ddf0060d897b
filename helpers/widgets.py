"""The widget behind `plots.slider`."""

from collections.abc import Callable
from decimal import Decimal
from io import BytesIO
from numbers import Integral
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from IPython.display import Markdown, display

from helpers.display import add_legends

# A saved notebook refers to the widget of a kernel that no longer exists.
RESTART_HINT = (
    '*No slider, or "model not found"? A slider needs a running kernel: '
    "in JupyterLab, choose Run > Run All Cells.*"
)


class SliderPanel(ipywidgets.VBox):
    """A slider above the figure that `draw(value)` creates. See `plots.slider`."""

    def __init__(
        self,
        draw: Callable[[Any], object],
        low: float,
        high: float,
        step: float,
        value: float,
        label: str,
    ) -> None:
        if not (step > 0 and low <= value <= high):
            raise ValueError(
                f"slider requires step > 0 and low <= c <= high, got {step=}, {low=}, c={value}, "
                f"{high=}"
            )
        is_integer = all(isinstance(number, Integral) for number in (low, high, step, value))
        slider_class = ipywidgets.IntSlider if is_integer else ipywidgets.FloatSlider
        decimals = max(0, -int(Decimal(f"{step:.3g}").as_tuple().exponent))
        self._slider = slider_class(
            value,
            min=low,
            max=high,
            step=step,
            description=label,
            readout_format=f".{decimals}f",
            style={"description_width": "initial"},
            layout={"width": "600px", "max_width": "95%"},
        )
        # An Image updates in place, where an Output widget would flicker and hide errors.
        self._image = ipywidgets.Image(format="png", layout={"width": "774px", "max_width": "100%"})
        self._draw = draw
        super().__init__([self._slider, self._image])
        self._redraw_figure()
        self._slider.observe(self._redraw_figure, "value")

    def _redraw_figure(self, _change: object = None) -> None:
        self._draw(self._slider.value)
        figure = plt.gcf()
        add_legends(figure)
        png = BytesIO()
        figure.savefig(png, format="png")
        plt.close(figure)
        self._image.value = png.getvalue()

    def _ipython_display_(self) -> None:
        display(self._repr_mimebundle_(), raw=True)
        display(Markdown(RESTART_HINT))

    def __repr__(self) -> str:
        return f"A slider for {self._slider.description}."
