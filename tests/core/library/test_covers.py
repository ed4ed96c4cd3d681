import io

import av
import mediafile
import pytest
from PIL import Image

from oddly.core.errors import OddlyError
from oddly.core.library.cover_files import find_cover_files
from oddly.core.library.covers import MAX_COVER_BYTES, find_cover, read_cover
from oddly.core.library.track import Track
from tests.audio_files import read_track


def make_picture(colour, size=(40, 40), mode="RGB"):
    Image.new(mode, size, colour).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


RED, BLUE = make_picture("red"), make_picture("blue")


@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".ogg", ".opus", ".wma", ".wv", ".aiff"])
def test_the_embedded_front_cover_beats_the_back_and_files(put, music, suffix):
    back = mediafile.Image(BLUE, "back", mediafile.ImageType.back)
    front = mediafile.Image(RED, "front", mediafile.ImageType.front)
    (music / "cover.png").write_bytes(BLUE)
    assert find_cover(read_track(put(f"a{suffix}", images=[back, front]))) == RED


def test_a_cover_file_beats_an_embedded_back_cover(put, music):
    path = put("a.flac", images=[mediafile.Image(BLUE, "", mediafile.ImageType.back)])
    (music / "cover.png").write_bytes(RED)
    assert read_cover(read_track(path)).getpixel((0, 0)) == (255, 0, 0)


def test_mp4_and_matroska_covers_are_found(put, music):
    assert find_cover(read_track(put("a.m4a", images=[mediafile.Image(RED)]))) == RED
    with av.open(put("a.flac")) as source, av.open(music / "a.mka", "w") as container:
        stream = container.add_stream_from_template(source.streams.audio[0])
        container.add_attachment("back.png", "image/png", BLUE)
        container.add_attachment("cover.png", "image/png", RED)
        for packet in source.demux():
            packet.stream = stream
            container.mux([packet] if packet.size else [])
    assert find_cover(read_track(music / "a.mka")) == RED


@pytest.mark.parametrize(
    ("expected", "others"),
    [
        ("CD1/Front Cover.jpg", ["CD1/Back Cover.jpg", "CD1/cd.jpg"]),
        ("Folder.PNG", ["CD1/backcover.jpg", "CD1/scan 01.jpg"]),
        ("CD1/cover.jpg", ["front.jpg"]),
        ("Scans/front.jpg", ["Scans/back.jpg", "Scans/booklet 01.jpg", "photo.jpg"]),
        ("CD1/Artwork/01.jpg", ["CD1/Artwork/02.jpg", "CD1/Artwork/10.jpg"]),
        ("CD1/Song.webp", ["CD1/Other.webp", "CD1/cover.jpg"]),
        ("CD1/AlbumArt_{1F}_Large.jpg", ["CD1/AlbumArtSmall.jpg"]),
        ("Ann - Back in Blue.jpg", ["Ann - Back in Blue - Back.jpg", "artist.jpg", "a.jpg"]),
        ("CD1/00-release-2005.jpg", ["CD1/._cover.jpg", "CD1/inlay.jpg"]),
        (None, ["CD1/Other.jpg", "CD1/back.jpg", "../cover.jpg"]),
    ],
)
def test_the_best_image_file_is_chosen(music, expected, others):
    album = music / "Album"
    for name in filter(None, [expected, *others, "CD1/Song.mp3", "CD1/Other.mp3"]):
        (album / name).parent.mkdir(parents=True, exist_ok=True)
        (album / name).write_bytes(RED)
    track = Track("", str(music), "Album/CD1/Song.mp3", artist="Ann", album="Back in Blue")
    assert find_cover(track) == (expected and album / expected)


def test_an_unlabelled_image_among_loose_files_is_no_cover(put, music):
    (music / "holiday.png").write_bytes(RED)
    assert find_cover(read_track(put("a.flac", album="X"))) is None


def test_a_corrupt_cover_is_skipped(put, music):
    track = read_track(put("a.flac"))
    (music / "front.jpg").write_text("no picture")
    assert read_cover(track) is None
    (music / "folder.png").write_bytes(RED)
    assert read_cover(track).getpixel((0, 0)) == (255, 0, 0)


def test_a_cover_over_a_limit_is_refused(put, music):
    track = read_track(put("a.flac"))
    (music / "cover.jpg").write_bytes(make_picture(0, (8000, 8000), "1"))
    with pytest.raises(OddlyError, match="40 megapixels"):
        read_cover(track)
    with (music / "cover.jpg").open("wb") as file:
        file.write(RED)
        file.truncate(MAX_COVER_BYTES + 1)
    with pytest.raises(OddlyError, match="32 MB"):
        find_cover(track)


@pytest.mark.parametrize("suffix", [".tif", ".avif"])
def test_tiff_and_avif_covers_are_read(put, music, suffix):
    Image.new("RGB", (40, 40), "red").save(music / f"cover{suffix}")
    pixel = read_cover(read_track(put("a.flac"))).getpixel((0, 0))
    assert pixel == pytest.approx((255, 0, 0), abs=4)


def test_cover_above_a_directory_named_after_a_format(music):
    (music / "Album/FLAC").mkdir(parents=True)
    (cover := music / "Album/cover.jpg").touch()
    track = Track("", str(music), "Album/FLAC/Song.flac", album="Album")
    assert [path for _, path in find_cover_files(track)] == [cover]
