"""What a render worker runs. Nothing here imports the data stack."""

from fitsheet.render.charts.drawing import Drawings, DrawTask
from fitsheet.render.collector import collector_paused
from fitsheet.render.pdf.typesetting import LayoutTask, Stretch

Task = DrawTask | LayoutTask
Outcome = Drawings | Stretch


def run_task(task: Task) -> Outcome:
    with collector_paused():
        return task.run()
