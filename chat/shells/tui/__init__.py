"""The terminal app. Users' text reaches it as `Content` or `Text`, never as markup."""
