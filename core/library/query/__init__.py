"""The query language: fields, parser and search index."""
