import pytest

from bot.store.tables import VerdictRow
from tests.servers import wait_until
from tests.text.tiny_stanza import stanza_models  # noqa: F401
from tests.workers.kit import install


@pytest.fixture
def service(request):
    yield from install(request, "bugzilla", "postgresql")


def start_cluster(service, broker, models):
    (service.folder / "code").mkdir()
    (service.folder / "code" / "pool.py").write_text("def close_sockets(pool): ...")
    top = f'broker = "{broker}"\ntext = {{ backend = "stanza", models = "{models}" }}'
    service.configure(top=top, code="code", tracker={"poll_seconds": 1})
    service.spawn("scheduler", module=None)
    return service.spawn("worker", "--concurrency", "1", module=None)


def test_a_celery_worker_classifies_and_locates_with_stanza(stanza_models, service, redis):  # noqa: F811
    start_cluster(service, redis.url, stanza_models)
    service.site.file("The pool never closes the sockets.")
    [verdict] = wait_until(lambda: service.rows(VerdictRow), "a verdict")
    assert [file["path"] for file in verdict.content["files"]] == ["pool.py"]
