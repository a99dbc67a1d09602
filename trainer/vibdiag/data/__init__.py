"""Recordings from users' files, folders and manifests."""

from vibdiag.data.collection import read_recordings, recordings_for
from vibdiag.data.decoding import read_text
from vibdiag.data.labels import label_folder, label_key
from vibdiag.data.recording import Recording
from vibdiag.data.wav import save_recording

__all__ = [
    "Recording",
    "label_folder",
    "label_key",
    "read_recordings",
    "read_text",
    "recordings_for",
    "save_recording",
]
