"""The review page, its JSON API, and drawings of recordings."""
