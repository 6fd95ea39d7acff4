"""Keep a history in the form that strict providers accept."""

from collections.abc import Sequence

from apps.llm.messages import Message

CANCELLED = "Cancelled: the run ended before this call returned."


def tool_message(call_id: str, content: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def repaired(history: Sequence[Message]) -> list[Message]:
    """Every call is followed by its one result, and no two user messages are adjacent.

    The whole history is checked, and the same input always gives the same output, so prefix caches survive it.
    """
    results = {message["tool_call_id"]: message for message in history if message["role"] == "tool"}
    sound: list[Message] = []
    for message in history:
        if message["role"] == "tool" or not (message["content"] or message.get("tool_calls")):
            continue
        if message["role"] == "user" and sound and sound[-1]["role"] == "user":
            sound[-1] = {"role": "user", "content": f"{sound[-1]['content']}\n\n{message['content']}"}
            continue
        sound.append(message)
        for call in message.get("tool_calls", ()):
            sound.append(results.get(call["id"]) or tool_message(call["id"], CANCELLED))
    return sound


def exchange_starts(history: Sequence[Message]) -> list[int]:
    """The only places where a history may be cut: an exchange runs from one user message to the next."""
    return [index for index, message in enumerate(history) if message["role"] == "user"]
