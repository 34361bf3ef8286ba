from tests.templates.captioned import captioned  # noqa: F401
