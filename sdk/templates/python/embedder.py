from functools import reduce

import glassbox
from wit_world.exports.embedding import ModelInfo

DIMENSIONS = 256


class Plugin(glassbox.Described):
    name = "my-plugin"
    version = "0.1.0"
    description = "MY_DESCRIPTION"


@glassbox.exported
class Embedding:
    def model(self) -> ModelInfo:
        return ModelInfo("hashed-words-1", DIMENSIONS, max_batch=64, attrs=[])

    def embed(self, purpose: str, texts: list[str]) -> list[list[float]]:
        return [vector(text) for text in texts]


def vector(text: str) -> list[float]:
    """Counts each word in the dimension that its hash picks."""
    counts = [0.0] * DIMENSIONS
    for word in text.lower().split():
        counts[reduce(lambda value, byte: (value * 31 + byte) % DIMENSIONS, word.encode(), 0)] += 1
    return counts
