"""The release, input format and outputs of the two networks. Imports no numerical library."""

REQUIREMENT = "musicnn==0.1.0"
WHEEL_NAME = "musicnn-0.1.0-py3-none-any.whl"
WHEEL_BYTES = 29_292_476
WHEEL_SHA256 = "f38a4890c648c1ddbb141c5d96d2b0a8cfcd36746002d896989f7b88beb65cfa"
DOWNLOAD_SIZE = f"{WHEEL_BYTES / 1e6:.0f} MB"
INSTALL_HINT = f"run `oddly model install` (a {DOWNLOAD_SIZE} download)"
CREDIT = (
    "MusiCNN by Jordi Pons and Xavier Serra, © 2019 Music Technology Group, "
    "Universitat Pompeu Fabra, under the ISC licence"
)

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 512
HOP_SAMPLES = 256
MEL_BANDS = 96
PATCH_FRAMES = 187
PATCH_SAMPLES = FRAME_SAMPLES + (PATCH_FRAMES - 1) * HOP_SAMPLES
EMBEDDING_WIDTH = 200

# In the order of each network's outputs, spelt as in its training data: last.fm's tags for the
# Million Song Dataset (MSD), and those of the MagnaTagATune game (MTT).
TAGS = {
    "msd": (
        *("rock", "pop", "alternative", "indie", "electronic", "female vocalists", "dance", "00s"),
        *("alternative rock", "jazz", "beautiful", "metal", "chillout", "male vocalists"),
        *("classic rock", "soul", "indie rock", "Mellow", "electronica", "80s", "folk", "90s"),
        *("chill", "instrumental", "punk", "oldies", "blues", "hard rock", "ambient", "acoustic"),
        *("experimental", "female vocalist", "guitar", "Hip-Hop", "70s", "party", "country"),
        *("easy listening", "sexy", "catchy", "funk", "electro", "heavy metal"),
        *("Progressive rock", "60s", "rnb", "indie pop", "sad", "House", "happy"),
    ),
    "mtt": (
        *("guitar", "classical", "slow", "techno", "strings", "drums", "electronic", "rock"),
        *("fast", "piano", "ambient", "beat", "violin", "vocal", "synth", "female", "indian"),
        *("opera", "male", "singing", "vocals", "no vocals", "harpsichord", "loud", "quiet"),
        *("flute", "woman", "male vocal", "no vocal", "pop", "soft", "sitar", "solo", "man"),
        *("classic", "choir", "voice", "new age", "dance", "male voice", "female vocal", "beats"),
        *("harp", "cello", "no voice", "weird", "country", "metal", "female voice", "choral"),
    ),
}
TAG_NAMES = tuple(f"{network}:{tag}" for network, tags in TAGS.items() for tag in tags)
# A track's vector is these outputs, concatenated.
OUTPUT_WIDTHS = {
    f"{network}_{kind}": width
    for network, tags in TAGS.items()
    for kind, width in (("embedding", EMBEDDING_WIDTH), ("tags", len(tags)))
}
VECTOR_WIDTH = sum(OUTPUT_WIDTHS.values())
