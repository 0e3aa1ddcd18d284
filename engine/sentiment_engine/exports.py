"""The names that `sentiment_engine` offers.

Those in its `__all__` are the library. The others serve this project's other packages, and may
change in any release.
"""

from sentiment_engine.config import Config as Config
from sentiment_engine.config import ConfigError as ConfigError
from sentiment_engine.engine import Engine as Engine
from sentiment_engine.explanation import CAUSES_IN_WORDS as CAUSES_IN_WORDS
from sentiment_engine.explanation import explain as explain
from sentiment_engine.explanation import reasons as reasons
from sentiment_engine.explanation import setback_reasons as setback_reasons
from sentiment_engine.extract.custom import Extractor as Extractor
from sentiment_engine.extract.custom import Observed as Observed
from sentiment_engine.extract.custom import Turn as Turn
from sentiment_engine.hints import HINT_LABEL as HINT_LABEL
from sentiment_engine.hints import WITHDRAWAL as WITHDRAWAL
from sentiment_engine.message import DEFAULT_SESSION as DEFAULT_SESSION
from sentiment_engine.message import Message as Message
from sentiment_engine.message import to_millis as to_millis
from sentiment_engine.message import to_role as to_role
from sentiment_engine.message import to_zone as to_zone
from sentiment_engine.reading import DIMENSION_OF_MOOD as DIMENSION_OF_MOOD
from sentiment_engine.reading import DIMENSIONS as DIMENSIONS
from sentiment_engine.reading import EMOTIONS as EMOTIONS
from sentiment_engine.reading import MOODS as MOODS
from sentiment_engine.reading import SETBACK_FROM as SETBACK_FROM
from sentiment_engine.reading import STRATEGY_MOODS as STRATEGY_MOODS
from sentiment_engine.reading import STYLES as STYLES
from sentiment_engine.reading import Action as Action
from sentiment_engine.reading import Cause as Cause
from sentiment_engine.reading import Dimension as Dimension
from sentiment_engine.reading import Mark as Mark
from sentiment_engine.reading import Mood as Mood
from sentiment_engine.reading import Reading as Reading
from sentiment_engine.reading import Signal as Signal
from sentiment_engine.reading import State as State
from sentiment_engine.reading import Strategy as Strategy
from sentiment_engine.reading import StrategyMood as StrategyMood
from sentiment_engine.reading import Style as Style
from sentiment_engine.score.weights import Scorer as Scorer
from sentiment_engine.score.weights import Scores as Scores
from sentiment_engine.text.prose import is_machine_written as is_machine_written
from sentiment_engine.verdicts import to_mood as to_mood
from sentiment_engine.window import Window as Window
