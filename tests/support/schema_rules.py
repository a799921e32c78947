"""The documented limits on the schemas of structured output and strict tools."""

from tests.support.messages_script import Refused

MAX_OPTIONAL_FIELDS = 24
MAX_UNIONS = 16
UNSUPPORTED = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems", "uniqueItems", "minProperties", "maxProperties", "oneOf"),
}


def check_schemas(schemas):
    """The two limits hold for all the schemas of a request together."""
    nodes = [node for schema in schemas for node in _walk(schema, schema)]
    for node in nodes:
        _check_node(node)
    optional = sum(len(set(node.get("properties", ())) - set(node.get("required", ()))) for node in nodes)
    if optional > MAX_OPTIONAL_FIELDS:
        raise Refused(f"schema: {optional} optional fields, and the limit is {MAX_OPTIONAL_FIELDS}")
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)
    if unions > MAX_UNIONS:
        raise Refused(f"schema: {unions} unions, and the limit is {MAX_UNIONS}")


def _check_node(node):
    if unsupported := sorted(UNSUPPORTED & node.keys()):
        raise Refused(f"schema: {', '.join(unsupported)} is not supported")
    if node.get("minItems", 0) > 1:
        raise Refused("schema: minItems above 1 is not supported")
    types = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    if "object" in types and node.get("additionalProperties") is not False:
        raise Refused("schema: every object must set additionalProperties to false")


def _walk(node, root, followed=()):
    """Every subschema. A definition counts once for each use, the stricter reading of the limits."""
    if reference := node.get("$ref"):
        if reference in followed:
            raise Refused(f"schema: {reference} is recursive")
        yield from _walk(_resolve(reference, root), root, (*followed, reference))
        return
    yield node
    children = [*node.get("properties", {}).values(), *node.get("anyOf", ()), *node.get("allOf", ())]
    if "items" in node:
        children.append(node["items"])
    for child in children:
        yield from _walk(child, root, followed)


def _resolve(reference, root):
    start, *names = reference.split("/")
    if start != "#":
        raise Refused(f"schema: the external reference {reference} is not supported")
    for name in names:
        if name not in root:
            raise Refused(f"schema: {reference} is not defined")
        root = root[name]
    return root
