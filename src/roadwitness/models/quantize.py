"""int8 quantisation with NNCF."""

from collections.abc import Iterable
from typing import Any

import nncf

from roadwitness.perception.detection.card import ModelCard
from roadwitness.values import Array


def quantized(network: Any, card: ModelCard, images: Iterable[Array]) -> Any:
    tensors = [card.tensor(card.fit(image)[0]) for image in images]
    options: dict[str, Any] = {"model_type": nncf.ModelType.TRANSFORMER}
    if card.head.startswith("yolo"):
        options = {
            "preset": nncf.QuantizationPreset.MIXED,
            "ignored_scope": nncf.IgnoredScope(_decoding(network), validate=False),
        }
    return nncf.quantize(network, nncf.Dataset(tensors), subset_size=len(tensors), **options)


def _decoding(network: Any) -> list[str]:
    """The operations after the last learned convolutions. They mix pixels with probabilities, which 8 bits cannot."""
    names, pending = set(), list(network.get_results())
    while pending:
        node = pending.pop()
        learned = "Convolution" in node.get_type_name() and node.output(0).partial_shape[1] != 1
        if not learned and node.get_friendly_name() not in names:
            names.add(node.get_friendly_name())
            pending += [value.get_node() for value in node.input_values()]
    return sorted(names)
