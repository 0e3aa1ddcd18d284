"""ShareGPT's turns, in which `from` and `value` stand for the role and the content."""

from sentiment_engine.message import ASSISTANT, USER
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.formats.base import Format, texts
from sentiment_history.transcripts.tables.columns import columns_of, role_of
from sentiment_streams.errors import Refused


class ShareGptTurns(Format):
    host = "sharegpt"

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return "from" in fields and "value" in fields

    def read(self, kind: str, fields: Fields) -> None:
        layout = self.builder.file.table
        role = role_of(fields["from"], layout)
        time = columns_of(tuple(fields), layout).time_in(fields)
        if role == USER:
            self.builder.add_user_turn(texts(fields["value"]), time)
        elif role == ASSISTANT:
            self.builder.add_reply(texts(fields["value"]), time)
        elif role is None:
            raise Refused("from: must be human, gpt or system")
