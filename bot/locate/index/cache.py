"""Where a repository's indexes are kept."""

import os
from hashlib import blake2b
from pathlib import Path

from bot.locate.parsing import PARSER_VERSION
from bot.search.segment import FORMAT


def cache_folder(location: Path, content: str) -> Path:
    if not (root := os.environ.get("MANDELBOT_CACHE_DIR")):
        from platformdirs import user_cache_dir

        root = user_cache_dir("mandelbot")
    digest = blake2b(os.fsencode(location), digest_size=8).hexdigest()
    return Path(root).absolute() / "index" / f"{digest}-{FORMAT}.{PARSER_VERSION}.{content}-index"
