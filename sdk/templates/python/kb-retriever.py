import glassbox
from wit_world.exports.retrieval import Query, Ranked
from wit_world.imports import kb


class Plugin(glassbox.Described):
    name = "my-plugin"
    version = "0.1.0"
    description = "MY_DESCRIPTION"
    wants = ("kb",)


@glassbox.exported
class Retrieval:
    def retrieve(self, query: Query) -> list[Ranked]:
        hits = kb.search(kb.tokenize(query.text), query.limit)
        # BM25 has no upper bound, and a score must lie in 0..1.
        return [Ranked(hit.id, hit.score / (hit.score + 1), attrs=[]) for hit in hits]
