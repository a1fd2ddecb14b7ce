from tests.web.conftest import browser, embed, page, requested, site

__all__ = ["browser", "embed", "page", "requested", "site"]
