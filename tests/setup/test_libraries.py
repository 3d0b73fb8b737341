from bot.setup import libraries


def test_a_library_below_its_bound_is_named(monkeypatch):
    assert [finding.level for finding in libraries.check_libraries()] == ["ok"]
    installed, old = libraries.version, {"prometheus-client": "0.21.0", "celery": "5.2.3"}
    monkeypatch.setattr(libraries, "version", lambda name: old.get(name) or installed(name))
    [finding] = libraries.check_libraries()
    assert finding.level == "warning"
    assert all(f"{name} {version} is not >=" in finding.message for name, version in old.items())
