"""`chat --web`: the page, the supervisor's pages and the JSON API, on one server."""
