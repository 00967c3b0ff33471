from tests.desk import ardana, desk  # noqa: F401
