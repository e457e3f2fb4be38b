"""The figures of a run or a study, as one JSON document and as tables."""
