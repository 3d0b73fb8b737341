"""A folder tracker behind the same controls as the stand-in servers."""

import json
from types import SimpleNamespace

from bot.config.trackers import FolderConfig
from bot.trackers import connect


class Folder:
    project, bot = "DEMO", "mandelbot"

    def __init__(self, path):
        self.path = path
        self.path.mkdir()
        self._keys = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def connect(self, _folder=None):
        return connect(FolderConfig(kind="folder", path=self.path))

    def file(self, summary, description="", *, labels=(), component="Core"):
        key = str(len(self._keys) + 1)
        bug = {"id": key, "summary": summary, "description": description, "component": component}
        export = {"bugs": [{**bug, "keywords": list(labels)}]}
        (self.path / f"{key}.json").write_text(json.dumps(export))
        ticket_id = self.connect().read(key).id
        self._keys[ticket_id] = key
        return ticket_id

    def account(self, name):
        return name

    def key(self, ticket_id):
        return self._keys[ticket_id]

    def result(self, ticket_id):
        return self.path / "triaged" / f"{ticket_id}.json"

    def edit(self, ticket_id, *, add=(), remove=()):
        result = json.loads(self.result(ticket_id).read_bytes())
        result["labels"] = [*(name for name in result["labels"] if name not in remove), *add]
        self.result(ticket_id).write_text(json.dumps(result))

    def labels(self, ticket_id):
        return self.connect().read(ticket_id).labels

    def comments(self, ticket_id):
        return [SimpleNamespace(text=json.loads(self.result(ticket_id).read_bytes())["comment"])]
