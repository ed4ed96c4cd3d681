"""Locating the coded audio of well-formed FLAC, MP3, Ogg and MP4 files without FFmpeg.

Opening and demultiplexing a file with FFmpeg takes 2-3 ms, most of the time of a first scan. Each
parser gives the results that FFmpeg would, and returns None for anything unusual.
"""
