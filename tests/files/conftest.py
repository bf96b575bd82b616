import pytest


@pytest.fixture
def file(tmp_path):
    """Writes a file. In text, ` / ` divides the rows."""

    def write(content, name="rows.csv"):
        if isinstance(content, str):
            content = content.replace(" / ", "\n").encode()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write
