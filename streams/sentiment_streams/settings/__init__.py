"""The settings, and the engine and the token that they describe."""

from sentiment_streams.settings.loading import default_config_file, find_config_file, load_settings
from sentiment_streams.settings.model import Settings, SettingsError

__all__ = ["Settings", "SettingsError", "default_config_file", "find_config_file", "load_settings"]
