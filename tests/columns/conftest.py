from tests.files.conftest import file as file
