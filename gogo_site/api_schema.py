"""What the OpenAPI document says of every route, since every route refuses in the same way."""

from typing import Any

REFUSAL = {
    "type": "object",
    "description": "One `detail`, or for bad input a list of messages for each field.",
    "properties": {"detail": {"type": "string"}},
    "additionalProperties": {"type": "array", "items": {"type": "string"}},
}


def add_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Refusal"] = REFUSAL
    body = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = {"description": "Refused, and nothing was changed.", "content": body}
            operation["responses"]["503"] = {"description": "A server is away or stopping. Send it again."}
    return result
