from importlib.metadata import version

VERSION = version("sentiment-archaeology")
