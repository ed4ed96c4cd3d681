"""A scan without worker processes or analysis, for tests that need many of them."""

from oddly.core.errors import AudioError
from oddly.core.library.track_identifier import identify_file


def scan_tags(services, batch_size=None, roots=None, needs_chroma=True, is_reversed=False):
    """Update the catalogue, saving after every `batch_size` files. Returns the paths read."""
    update = services.create_catalogue_update(roots)
    for count, location in enumerate(update.unread_locations[:: -1 if is_reversed else 1], 1):
        cue_paths = update.walk_result.files[location].cue_paths
        try:
            tracks = identify_file(*location, cue_paths, update.legacy_encoding, needs_chroma)
        except AudioError as error:
            update.record_problem(location, str(error), is_transient=False)
        else:
            update.record_tracks(location, tracks)
        if batch_size and count % batch_size == 0:
            update.save(lambda track_ids: None)
    update.save(lambda track_ids: None, is_complete=True)
    services.library.reload_if_stale()
    return [relative_path for _, relative_path in update.unread_locations]
