"""The manual's examples are worth running only if a wrong one fails."""

import pytest

from tests.docs.console import Console


@pytest.mark.parametrize(
    ("transcript", "complaint"),
    [
        pytest.param("$ seq 3\n1\n2\n3\n", None, id="the same lines"),
        pytest.param("$ seq 4\n1\n...\n4\n", None, id="dots stand for lines"),
        pytest.param("$ echo one \\\n  two three\none ... three\n", None, id="dots stand for text"),
        pytest.param("$ seq 3\n1...3\n", "but the page shows", id="dots in a line stay in it"),
        pytest.param("$ seq 3\n1\n2\n", "but the page shows", id="a line is missing"),
        pytest.param("$ true\n$ echo noise >&2\n", "line 2: $ echo noise", id="standard error counts"),
        pytest.param("$ false | cat\n", "exited with 1", id="a failure that is not shown"),
        pytest.param("$ heat-like validate\n...\n$ echo $?\n2\n", None, id="a failure that is shown"),
        pytest.param("$ heat-like validate\n...\n$ echo $?\n1\n", "printed:\n2", id="another status"),
    ],
)
def test_a_transcript(transcript, complaint, tmp_path):
    found = Console(tmp_path / "packages").play(transcript)
    assert found is None if complaint is None else complaint in found
