"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    str | None,
    typer.Option(help="Hub name, or a .pt, .onnx, OpenVINO or transformers model. Default: YOLO11n, else DETR."),
]
Config = Annotated[Path | None, typer.Option(help="A ROS 2 parameter file.")]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="STAGE.NAME=VALUE", help="Set a parameter; repeatable.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace a finished result.")]
Seed = Annotated[int, typer.Option(min=0, max=4000, help="Seed of the simulator.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use a Dask cluster whose workers see the same files.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=512, help="Local processes. Default: one a core, if there is enough to do.")
]


def folder(text: str) -> Path:
    if not text.strip():
        raise typer.BadParameter("the folder's name is empty")
    return Path(text)
