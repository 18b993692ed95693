import glassbox
from glassbox import kind, picks
from wit_world.exports.filter import Item, Pick, Request


class Plugin(glassbox.Described):
    name = "my-plugin"
    version = "0.1.0"
    description = "MY_DESCRIPTION"


@glassbox.exported
class Filter:
    def select(self, request: Request, items: list[Item]) -> list[Pick]:
        return [
            picks.lines(index, item.text, lambda line: "node_modules" not in line and "site-packages" not in line)
            for index, item in enumerate(items)
            if item.kind != kind.LOG or "/healthz" not in item.text
        ]
