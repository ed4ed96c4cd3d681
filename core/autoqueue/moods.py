"""The moods that a listener can request, each mapped to an emotion in the training votes."""

MOODS = {
    "calm": "calmness",
    "tender": "tenderness",
    "nostalgic": "nostalgia",
    "sad": "sadness",
    "solemn": "solemnity",
    "joyful": "joyful_activation",
    "powerful": "power",
    "tense": "tension",
}
