"""Reading a taste export with validation of its feature vectors."""

from pathlib import Path

from oddly.core.taste.export_file import make_corrupt_export_error, read_export
from oddly.core.taste.records import SchemaError, TasteData
from oddly.core.taste.vector_codec import decode_vectors


def read_validated_export(path: Path) -> TasteData:
    """Raise OddlyError if `path` is not an export, or is corrupt, too large or too new."""
    data = read_export(path)
    try:
        for answer in data.answers:
            decode_vectors(answer)
    except SchemaError as error:
        raise make_corrupt_export_error(path, error) from error
    return data
