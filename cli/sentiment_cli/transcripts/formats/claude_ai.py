"""Claude.ai's export."""

from sentiment_cli.transcripts.entries import Fields
from sentiment_cli.transcripts.formats.shared import Format, objects, part, texts
from sentiment_cli.transcripts.scribe import Scribe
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
        scribe = Scribe(self.scribe.file, about)
        scribe.section.host, scribe.project = self.host, part(fields, "project").get("name")
        for message in objects(fields["chat_messages"]):
            # `text` repeats the blocks, with thinking and placeholders for tools among them.
            said = texts(message.get("content")) or texts(message.get("text"))
            sender = str(message.get("sender")).strip().lower()
            if sender == "human":
                scribe.person(said, message.get("created_at"))
            elif sender == "assistant":
                scribe.assistant(said, message.get("created_at"))
            else:
                scribe.file.warn("chat_messages: a sender is neither human nor assistant")
