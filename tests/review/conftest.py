from tests.pages import browser, live_project, unlabelled_project

__all__ = ["browser", "live_project", "unlabelled_project"]
