from tests.deploy.fixtures import calibrated, log_in  # noqa: F401
