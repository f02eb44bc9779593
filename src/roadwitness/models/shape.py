"""Whether a prepared model suits a camera."""

from collections.abc import Iterator

from roadwitness.perception.detection.card import ModelCard

MIN_FILLED = 0.7
"""Of the network's input. A 16:9 picture fills three quarters of a 4:3 one, which costs little."""


def shape_notes(card: ModelCard, image_size: tuple[int, int]) -> Iterator[str]:
    """A picture of another shape is shrunk until it fits, and the rest of the input is padding."""
    width, height = image_size
    ratio = card.width * height / (card.height * width)
    if (filled := min(ratio, 1 / ratio)) < MIN_FILLED:
        yield (
            f"The camera's {width}x{height} pictures fill only {filled:.0%} of the detector's "
            f"{card.width}x{card.height} input, so distant road users are missed more often. "
            "Name the checkpoint itself with --model, and one of the camera's shape is prepared."
        )
