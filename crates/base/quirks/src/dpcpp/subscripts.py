"""Lets gdb index SYCL's accessors, ids and ranges, by reading their members."""

import contextlib

import gdb
import gdb.xmethod


def member(value: gdb.Value, name: str) -> gdb.Value | None:
    """Looks through bases and nested members too."""
    kind = value.type.strip_typedefs()
    for field in kind.fields() if kind.code == gdb.TYPE_CODE_STRUCT else ():
        found = value[field] if field.name == name else member(value[field], name)
        if found is not None:
            return found
    return None


def numbers(value: gdb.Value | None) -> list[int]:
    """Those of an id, a range or a plain index."""
    if value is None:
        raise gdb.GdbError("The type is not as gpugrind expects it.")
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    array = member(value, "common_array")
    return [int(value)] if array is None else [int(array[at]) for at in range(array.type.range()[1] + 1)]


class Subscript(gdb.xmethod.XMethodWorker):
    """A kernel has no functions left for gdb to call, so this stands for SYCL's operator[]."""

    def __init__(self, index: gdb.Type) -> None:
        self.index = index

    def get_arg_types(self) -> gdb.Type:
        return self.index

    def __call__(self, *arguments: gdb.Value) -> gdb.Value:
        this, index = arguments
        whole, position = this.dereference(), numbers(index)
        data = member(whole, "MData")
        if data is None:
            return gdb.Value(numbers(whole)[position[0]])
        lengths = numbers(member(whole, "MemRange"))
        # With fewer indices than dimensions, the rest of an array is left.
        element = data.type.strip_typedefs().target()
        for length in reversed(lengths[1:]):
            element = element.array(length - 1)
        data = data.cast(element.pointer())
        for at in position:
            data = data[at]
        return data


class Subscripts(gdb.xmethod.XMethodMatcher):
    def match(self, owner: gdb.Type, method: str) -> list[Subscript]:
        if method != "operator[]" or not (owner.name or "").startswith(("accessor<", "local_accessor<", "id<", "range<")):
            return []
        indices = [gdb.lookup_type("long")]
        for dimensions in (1, 2, 3):
            with contextlib.suppress(gdb.error):
                indices.append(gdb.lookup_type(f"id<{dimensions}>"))
        return [Subscript(index) for index in indices]


gdb.xmethod.register_xmethod_matcher(None, Subscripts("gpugrind"))
