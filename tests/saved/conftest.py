import pytest


@pytest.fixture(autouse=True)
def store_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_STORE", str(tmp_path / "links"))
    return tmp_path / "links"
