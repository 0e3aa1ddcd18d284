"""ChatGPT's export. Each conversation is a tree, of which one branch was on the screen last."""

from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.base import Format, object_at
from sentiment_streams.errors import Refused


class ChatGptExport(Format):
    host = "chatgpt"

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if "mapping" in fields:
            return "current_node" in fields or "title" in fields
        return "title" in fields and "create_time" in fields and "conversation_id" in fields

    def read(self, kind: str, fields: Fields) -> None:
        builder = EntryBuilder(
            self.builder.file, {k: v for k, v in fields.items() if k != "mapping"}
        )
        builder.message_list.host, builder.model = self.host, fields.get("default_model_slug")
        for message in _current_branch(fields):
            role, time = object_at(message, "author").get("role"), message.get("create_time")
            if role == "user":
                builder.add_user_turn(_visible_texts(message), time)
            elif role == "assistant":
                builder.model = object_at(message, "metadata").get("model_slug") or builder.model
                builder.add_reply(_visible_texts(message), time)


def _current_branch(conversation: Fields) -> list[Fields]:
    if not isinstance(nodes := conversation.get("mapping"), dict):
        raise Refused("mapping: is missing")
    node_id = conversation.get("current_node")
    if node_id is None and nodes:
        raise Refused("current_node: is missing, so the current branch is unknown")
    branch: dict[str, Fields] = {}
    while node_id is not None:
        if not isinstance(node_id, str) or node_id in branch:
            raise Refused("mapping: the nodes' parents do not form a tree")
        if not (node := object_at(nodes, node_id)):
            raise Refused("mapping: a node of the current branch is missing")
        branch[node_id] = object_at(node, "message")
        node_id = node.get("parent")
    return list(reversed(branch.values()))


def _visible_texts(message: Fields) -> list[str]:
    content = object_at(message, "content")
    if (
        content.get("content_type") not in ("text", "multimodal_text")
        or message.get("recipient") not in ("all", None)
        or object_at(message, "metadata").get("is_visually_hidden_from_conversation")
        or not isinstance(parts := content.get("parts"), list)
    ):
        return []
    said = [each.get("text") if _is_speech(each) else each for each in parts]
    return [text for text in said if isinstance(text, str)]


def _is_speech(piece: object) -> bool:
    return isinstance(piece, dict) and piece.get("content_type") == "audio_transcription"
