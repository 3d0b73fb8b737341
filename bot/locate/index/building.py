"""Indexing files on all cores.

Helpers are plain subprocesses: multiprocessing refuses to start any inside a Celery worker.
"""

import gc
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from bot.display import progress
from bot.errors import MandelbotError
from bot.git.objects import Git
from bot.locate.cores import usable_cores
from bot.locate.index.extraction import extract
from bot.locate.selection import MAX_FILE_BYTES, Selection
from bot.locate.trees import File, Folder, GitTree, Tree
from bot.search.store import new_segment_path
from bot.search.terms import Lexicon

Batch = Mapping[File, int]
"""Files and their sizes."""

_BATCH_BYTES = 1_500_000
_BATCH_FILES = 2_000
_BATCHES_FOR_A_HELPER = 3  # with fewer, starting it takes as long as it saves
_MOST_TOKENS = 400_000
_HELPER = (
    "import sys; sys.path[:0] = sys.argv[1:2]; "
    "from bot.locate.index.building import serve; serve(*sys.argv[2:])"
)


class Builder:
    """Writes a segment for each batch as it is done, so a kill loses little."""

    def __init__(self, tree: Tree, folder: Path) -> None:
        self._tree = tree
        self._folder = folder
        self._lexicon = Lexicon()

    def build(self, sizes: Batch) -> None:
        shares = max(sum(sizes.values()) / _BATCH_BYTES, len(sizes) / _BATCH_FILES)
        helpers = min(usable_cores(), int(shares) // _BATCHES_FOR_A_HELPER)
        batches = list(_batches(sizes, helpers))
        if helpers > 1:
            self._share_out(batches, helpers)
        else:
            for batch in progress(batches, "Indexing") if len(batches) > 1 else batches:
                self.write(batch)

    def write(self, batch: Batch) -> None:
        if len(self._lexicon) > _MOST_TOKENS:
            self._lexicon = Lexicon()
        too_large = [(file, None) for file in batch if batch[file] > MAX_FILE_BYTES]
        contents = self._tree.read([file for file in batch if batch[file] <= MAX_FILE_BYTES])
        if files := [*too_large, *contents]:
            extract(files, self._lexicon).write(new_segment_path(self._folder))

    def _share_out(self, batches: Sequence[Batch], helpers: int) -> None:
        idle: SimpleQueue[subprocess.Popen[str]] = SimpleQueue()

        def delegate(batch: Batch) -> None:
            helper = idle.get()
            try:
                _ask(helper, batch)
            finally:
                idle.put(helper)

        with ExitStack() as stack:
            for _ in range(helpers):
                idle.put(stack.enter_context(self._start_helper()))
            threads = ThreadPoolExecutor(helpers)
            stack.callback(threads.shutdown, cancel_futures=True)
            jobs = [threads.submit(delegate, batch) for batch in batches]
            for job in progress(as_completed(jobs), "Indexing", len(jobs)):
                job.result()

    def _start_helper(self) -> subprocess.Popen[str]:
        tree = self._tree
        source = [tree.git.root, tree.git.prefix] if isinstance(tree, GitTree) else [tree.location]
        package_root = Path(__file__).parents[3]
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _HELPER, *map(str, [package_root, self._folder, *source])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            process_group=0,  # Ctrl-C is for the parent; a helper ends with its input
        )


def _ask(helper: subprocess.Popen[str], batch: Batch) -> None:
    assert helper.stdin
    assert helper.stdout
    print(json.dumps(list(batch.items())), file=helper.stdin, flush=True)
    answer = helper.stdout.readline()
    problem = json.loads(answer) if answer else f"it ended with status {helper.wait()}"
    if isinstance(problem, int):
        raise OSError(problem, os.strerror(problem))
    if problem:
        raise MandelbotError(f"A process failed to index {next(iter(batch)).path} on: {problem}")


def serve(folder: str, root: str, prefix: str | None = None) -> None:
    """A helper's main loop: a batch a line in, an errno, a message or null a line out."""
    tree = (
        Folder(Path(root), Selection())
        if prefix is None
        else GitTree(Git(Path(root), prefix), Selection())
    )
    builder = Builder(tree, Path(folder))
    gc.disable()  # indexing makes millions of objects, and no cycles
    for line in sys.stdin:
        problem: int | str | None = None
        try:
            builder.write({File(*file): size for file, size in json.loads(line)})
        except OSError as error:
            problem = error.errno or str(error)
        except MandelbotError as error:
            problem = str(error)
        print(json.dumps(problem), flush=True)
    os._exit(0)  # the parent waits, and freeing the lexicon takes a while


def _batches(sizes: Batch, helpers: int) -> Iterator[Batch]:
    """The last ones are smaller, so that the helpers end together."""
    batch: dict[File, int] = {}
    total, left = 0, sum(sizes.values())
    for file, size in sizes.items():
        batch[file] = size
        total, left = total + size, left - size
        is_a_share = helpers > 1 and total >= max(left / helpers, _BATCH_BYTES / 10)
        if is_a_share or total >= _BATCH_BYTES or len(batch) >= _BATCH_FILES:
            yield batch
            batch, total = {}, 0
    if batch:
        yield batch
