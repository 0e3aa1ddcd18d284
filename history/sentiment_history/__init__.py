"""Reads past chats: transcripts, the report and calibration."""
