"""Claude.ai's export."""

from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.base import Format, object_at, objects, texts
from sentiment_streams.errors import Refused


class ClaudeAiExport(Format):
    host = "claude-ai"

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return "chat_messages" in fields

    def read(self, kind: str, fields: Fields) -> None:
        if not isinstance(fields["chat_messages"], list):
            raise Refused("chat_messages: must be a list")
        about = {
            "id": fields.get("uuid"),
            "title": fields.get("name"),
            "model": fields.get("model"),
        }
        builder = EntryBuilder(self.builder.file, about)
        builder.message_list.host, builder.project = (
            self.host,
            object_at(fields, "project").get("name"),
        )
        for message in objects(fields["chat_messages"]):
            # `text` repeats the blocks, with thinking and placeholders for tools among them.
            said = texts(message.get("content")) or texts(message.get("text"))
            sender = str(message.get("sender")).strip().lower()
            if sender == "human":
                builder.add_user_turn(said, message.get("created_at"))
            elif sender == "assistant":
                builder.add_reply(said, message.get("created_at"))
            else:
                builder.file.warn("chat_messages: a sender is neither human nor assistant")
