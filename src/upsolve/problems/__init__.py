"""Problems, and one reader for each format that they come in."""
