"""Settings from the options of a command."""

from pathlib import Path

from roadwitness.errors import InputError
from roadwitness.pipeline.settings import Setting, from_assignments, from_profile, resolve


def user_settings(
    model: str | None, config: Path | None, assignments: list[str], *, video: bool = False
) -> list[Setting]:
    if model is not None and not model.strip():
        raise InputError("--model is empty. Name a model, or leave the option out for the default.")
    settings = [*(from_profile(config) if config else ()), *from_assignments(assignments)]
    if model:
        settings.append(Setting("detector", "model", model, "--model"))
    if video:
        settings.append(Setting("output", "video", True, "--video"))
    resolve(settings)
    return settings
