"""Rasterises the library's 2-d points onto terminal cells, each of 2 × 4 braille dots."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from oddly.core.arrays import Floats, Indices, Mask
from oddly.core.library.sound.vocabulary import SOUND_WORDS
from oddly.core.library.tag_values import get_first_value
from oddly.core.library.track import Track
from oddly.tui.widgets import braille

type Dots = NDArray[np.int32]

MAX_LEGEND_GENRES = 8
# In a large library a dot is lit only by several tracks, or the map would be a solid block.
MAX_LIT_FRACTION = 0.3
# Below this density, the map has one bullet per occupied cell instead of braille dots.
MIN_BRAILLE_TRACKS_PER_CELL = 0.6
MAX_SEGMENT_DOTS = 2000
MAX_COST = np.iinfo(np.int32).max
OUTLIER_FRACTION = 0.002
# The viewport is divided into regions of about this size, each of which may get one label.
REGION_CELLS = (16, 5)
MIN_REGION_TRACKS = 3
MIN_LABEL_STRENGTH = 0.8  # A region's mean strength for a word. 1 is confident.
MAX_SAMPLED_TRACKS = 3000
LABEL_KINDS = ("genre", "instrument", "character")


@dataclass(frozen=True)
class MapData:
    """The tracks on the map. A track's row is its index in `tracks`.

    Attributes
    ----------
    points : ndarray of shape (n_tracks, 2)
        Coordinates from 0 to 1.
    genre_indices : ndarray of shape (n_tracks,)
        Indices into `genres`, or MAX_LEGEND_GENRES for any other genre.
    word_strengths : ndarray of shape (n_tracks, n_words)
        One column per entry of SOUND_WORDS; NaN where the network has not run.
    """

    tracks: list[Track]
    points: Floats
    genre_indices: Indices
    genres: list[str]
    rows_by_id: dict[str, int]
    word_strengths: Floats

    @classmethod
    def from_projection(cls, tracks: list[Track], points: Floats, word_strengths: Floats) -> Self:
        """`points` has shape (n_tracks, 2), in any unit."""
        format_genre = cache(lambda tag: get_first_value(tag).title())
        names = [format_genre(track.genre) for track in tracks]
        genres = [name for name, _ in Counter(filter(None, names)).most_common(MAX_LEGEND_GENRES)]
        indices = {name: index for index, name in enumerate(genres)}
        genre_indices = np.array([indices.get(name, MAX_LEGEND_GENRES) for name in names], int)
        rows_by_id = {track.id: row for row, track in enumerate(tracks)}
        strengths = word_strengths.astype(np.float16)  # Halves the largest array.
        return cls(
            tracks, _scale_to_unit_square(points), genre_indices, genres, rows_by_id, strengths
        )


class MapRaster:
    """`map_data` in a viewport of `width` × `height` cells, magnified `zoom` times at `centre_row`.

    `glyphs[y][x]` is a cell's character, and `genre_indices[y][x]` its most frequent genre.
    """

    def __init__(
        self, map_data: MapData, width: int, height: int, zoom: float, centre_row: int
    ) -> None:
        self.width, self.height = width, height
        origin = np.clip(map_data.points[centre_row] - 0.5 / zoom, 0, 1 - 1 / zoom)
        scale = zoom * np.array([2 * width - 1, 4 * height - 1])
        # Both have shape (2, n_tracks): numpy is several times slower along a last axis of 2.
        points = np.ascontiguousarray(map_data.points.T)
        self._dots = np.floor((points - origin[:, None]) * scale[:, None]).astype(np.int32)
        self._cells = self._dots >> np.array([[1], [2]], np.int32)
        visible_rows = np.flatnonzero(self._compute_visibility(*self._dots))
        cell_x, cell_y = self._cells.take(visible_rows, axis=1)
        cell_indices = cell_y * width + cell_x
        genre_counts = np.bincount(
            cell_indices * (MAX_LEGEND_GENRES + 1) + map_data.genre_indices[visible_rows],
            minlength=width * height * (MAX_LEGEND_GENRES + 1),
        ).reshape(height, width, -1)
        self.genre_indices: list[list[int]] = genre_counts.argmax(axis=2).tolist()
        if len(visible_rows) < MIN_BRAILLE_TRACKS_PER_CELL * width * height:
            track_counts = np.minimum(genre_counts.sum(axis=2), 2)
            code_points = np.choose(track_counts, [ord(" "), ord("•"), ord("●")])
        else:
            code_points = self._dither_dots(*self._dots.take(visible_rows, axis=1))
        self._label_candidates = self._rank_labels(map_data.word_strengths, visible_rows)
        self.glyphs = ["".join(map(chr, line)) for line in code_points.tolist()]

    def get_cell(self, row: int) -> tuple[int, int]:
        x, y = self._cells[:, row]
        return int(x), int(y)

    def is_visible(self, row: int) -> bool:
        return bool(self._compute_visibility(*self._dots[:, row]))

    def find_nearest_row(self, x: int, y: int) -> int:
        """Return the row of the track nearest to the centre of cell (`x`, `y`)."""
        return int(self._compute_squared_distances(2 * x + 0.5, 4 * y + 1.5).argmin())

    def list_adjacent_rows(self, row: int, count: int) -> list[int]:
        """Return the `count` other rows that are nearest to `row` on the screen."""
        squared = self._compute_squared_distances(*self._dots[:, row].tolist())
        rows = np.argpartition(squared, min(count, len(squared) - 1))[: count + 1]
        return [other for other in rows[np.argsort(squared[rows])].tolist() if other != row][:count]

    def find_next_row(self, row: int, dx: int, dy: int, distance_cells: int) -> int:
        """Return the row about `distance_cells` from `row` towards (`dx`, `dy`), else `row`."""
        x, y = self._cells - self._cells[:, [row]]
        forward, lateral = (x * dx, 3 * np.abs(y)) if dx else (y * dy, 2 * np.abs(x))
        distance_error = np.abs(forward - distance_cells) * (1 + abs(dy))
        best_row = int(np.where(forward > 0, distance_error + lateral, MAX_COST).argmin())
        return best_row if forward[best_row] > 0 else row

    def draw_path(self, rows: Sequence[int]) -> dict[tuple[int, int], str]:
        """Return the glyph of each visible (x, y) cell on the polyline through `rows`."""
        segments = [
            np.linspace(start, end, min(np.abs(end - start).max(), MAX_SEGMENT_DOTS) + 1)
            for start, end in pairwise(self._dots.T[list(rows)])
        ]
        dots = np.concatenate([np.empty((0, 2)), *segments]).round().astype(int)
        bits = braille.compute_cell_bits(dots[self._compute_visibility(*dots.T)].tolist())
        return {cell: chr(braille.BLANK_CODE_POINT + value) for cell, value in bits.items()}

    def place_labels(self, occupied: Set[tuple[int, int]]) -> dict[tuple[int, int], str]:
        """Return the characters, by (x, y), of the words that name regions by their sound.

        No word is used twice, and a label moves by a line to avoid the cells in `occupied`.
        """
        labels: dict[tuple[int, int], str] = {}
        used_words = set()
        for word, x, y in self._label_candidates:
            if word in used_words:
                continue
            text = f" {word} "
            left = max(0, min(x - len(text) // 2, self.width - len(text)))
            for line in y, y + 1, y - 1, y + 2, y - 2:
                characters = {(left + offset, line): glyph for offset, glyph in enumerate(text)}
                if 0 <= line < self.height and occupied.isdisjoint(characters):
                    if labels.keys().isdisjoint(characters):
                        used_words.add(word)
                        labels |= characters
                    break
        return labels

    def _rank_labels(self, strengths: Floats, rows: Indices) -> list[tuple[str, int, int]]:
        """Return (word, x, y), by how far the word's mean in a region exceeds the viewport's."""
        rows = rows[:: 1 + len(rows) // MAX_SAMPLED_TRACKS]
        rows = rows[~np.isnan(strengths[rows, 0])]
        if len(rows) < MIN_REGION_TRACKS:
            return []
        x, y = self._cells[:, rows]
        regions = y // REGION_CELLS[1] * self.width + x // REGION_CELLS[0]
        order = np.argsort(regions)
        _, starts, counts = np.unique(regions[order], return_index=True, return_counts=True)
        # Clipping keeps a few extreme tracks from naming a region.
        values = np.minimum(strengths[rows[order]], 2, dtype=np.float32)
        means = np.add.reduceat(values, starts) / counts[:, None]
        centres = np.add.reduceat(self._cells.T[rows[order]], starts) / counts[:, None]
        words = list(SOUND_WORDS.values())
        is_candidate = (means >= MIN_LABEL_STRENGTH) & (counts >= MIN_REGION_TRACKS)[:, None]
        is_candidate &= [word.kind in LABEL_KINDS for word in words]
        excess = (means - values.mean(axis=0)) * is_candidate
        ranked = np.argwhere(excess > 0)[np.argsort(-excess[excess > 0])].tolist()
        cells = centres.round().astype(int).tolist()
        return [(words[column].name, *cells[region]) for region, column in ranked]

    def _compute_squared_distances(self, x: float, y: float) -> Floats:
        """Return (n_tracks,), in dots."""
        dx, dy = self._dots.astype(np.float32) - np.array([[x], [y]], np.float32)
        squared: Floats = dx * dx + dy * dy
        return squared

    def _compute_visibility(self, x: Dots, y: Dots) -> Mask:
        is_visible: Mask = (x >= 0) & (y >= 0) & (x < 2 * self.width) & (y < 4 * self.height)
        return is_visible

    def _dither_dots(self, x: Dots, y: Dots) -> Indices:
        """Convert the visible dots at `x` and `y` to code points of shape (height, width)."""
        counts = np.bincount(y * 2 * self.width + x, minlength=8 * self.width * self.height)
        # Random thresholds make the fraction of lit dots proportional to the density.
        saturation = np.quantile(counts, 1 - MAX_LIT_FRACTION / 3)
        thresholds = saturation * np.random.default_rng(0).random(len(counts)) * (saturation > 1)
        is_lit = (counts > thresholds).reshape(self.height, 4, self.width, 2)
        bits = np.einsum("yaxb,ab->yx", is_lit, braille.DOT_BITS)
        return np.where(bits, braille.BLANK_CODE_POINT + bits, ord(" "))


def _scale_to_unit_square(points: Floats) -> Floats:
    """Scale `points` of shape (n, 2) to [0, 1], clipping outliers that would compress the rest."""
    if not len(points):
        return points
    low, high = np.quantile(points, [OUTLIER_FRACTION, 1 - OUTLIER_FRACTION], axis=0)
    scaled: Floats = np.clip((points - (low + high) / 2) / (high - low + 1e-9) + 0.5, 0, 1)
    return scaled
