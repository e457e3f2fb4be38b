"""The trace database: connection, schema and migrations."""
