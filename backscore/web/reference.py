"""The API's OpenAPI description, and a page made from it that needs no network."""

import json
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

Schema = dict[str, Any]

_ERROR = {
    "description": "What went wrong, and what to do.",
    "content": {"application/json": {"schema": {"type": "object", "properties": {"error": {"type": "string"}}}}},
}


@dataclass(frozen=True)
class Operation:
    """One method at one path. Each of the three lists pairs a name with its meaning."""

    method: str
    path: str
    role: str
    description: str
    parameters: list[tuple[str, str]]
    body: list[tuple[str, str]]
    answer: list[tuple[str, str]]
    example: str


def describe_api(app: FastAPI) -> Schema:
    """FastAPI's description, with the token and the errors, which middleware handles out of its sight."""
    described = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
    described["security"] = [{"token": []}]
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for unused in ("HTTPValidationError", "ValidationError"):
        del described["components"]["schemas"][unused]
    for path in described["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            if operation.get("security") != []:
                operation["responses"]["default"] = _ERROR
    return described


def operations(described: Schema, address: str) -> list[Operation]:
    def model_of(message: Schema) -> Schema:
        reference = message.get("content", {}).get("application/json", {}).get("schema", {}).get("$ref", "")
        model: Schema = described["components"]["schemas"].get(reference.rpartition("/")[2], {})
        return model

    def keys_of(model: Schema) -> list[tuple[str, str]]:
        return [(name, each["description"]) for name, each in model.get("properties", {}).items()]

    listed = []
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            parameters, body = operation.get("parameters", []), model_of(operation.get("requestBody", {}))
            listed.append(
                Operation(
                    method=method.upper(),
                    path=path,
                    role=operation["tags"][0],
                    description=operation["description"],
                    parameters=[(each["name"], _meaning(each)) for each in parameters],
                    body=keys_of(body),
                    answer=keys_of(model_of(operation["responses"]["200"])),
                    example=_curl(method.upper(), address + path, operation, body),
                )
            )
    return sorted(listed, key=lambda each: (not each.path.startswith("/v1/"), each.path))


def _meaning(parameter: Schema) -> str:
    schema = parameter["schema"]
    limits = [
        f"One of {', '.join(schema['enum'])}." if "enum" in schema else "",
        f"At most {schema['maximum']:,.0f}." if "maximum" in schema else "",
        f"Left out, it is {schema['default']}." if "default" in schema else "",
    ]
    return " ".join(filter(None, [parameter["description"], *limits]))


def _curl(method: str, url: str, operation: Schema, body: Schema) -> str:
    for parameter in operation.get("parameters", []):
        for example in parameter["schema"].get("examples", []):
            name = parameter["name"]
            url = url.replace(f"{{{name}}}", example) if parameter["in"] == "path" else f"{url}?{name}={example}"
    lines = [f"curl {'' if method == 'GET' else f'-X {method} '}'{url}'"]
    if operation.get("security") != []:
        lines.append('-H "Authorization: Bearer $TOKEN"')
    lines += [f"-d '{json.dumps(example)}'" for example in body.get("examples", [])]
    return " \\\n  ".join(lines)
