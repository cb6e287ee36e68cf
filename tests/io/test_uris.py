import pytest
from support.pack_corpora import read, write

from isotok.io import uris


@pytest.mark.parametrize(
    "secret", ["ab/c+d", "/ab", "ab/", "a%2Fb", "a@b", "a?b/c", "12/" + "a" * 37, "12ab"]
)
def test_secrets_are_masked(secret):
    name = f"s3://KEY:{secret}@bucket/a@b/c?token=x"
    assert uris.without_secrets(name) == "s3://bucket/a@b/c"
    assert uris.parse(name).path == "/a@b/c"


@pytest.mark.parametrize("name", ["hdfs://host:8020/a@b", "s3://bucket/a:b@c", "a:b@c/d?e"])
def test_other_names_stay_whole(name):
    assert uris.without_secrets(name) == name


def test_escapes_are_resolved_once(tmp_path):
    path = write(tmp_path / "my corpus" / "100%20 é?.txt", b"a")
    for name in [path.as_uri(), path.parent.as_uri(), path.parent.as_uri() + "/*.txt"]:
        assert read(name) == ["a"]
