"""Takes the native call stack of a Python program, with libgraft and libgraft-symbolize through ctypes.

Taking a stack is cheap, and naming it is not. So `take_stack` only keeps locations, and a `Symbolizer` names them
later, when their libraries may be gone. Run as a script, this prints the stack inside a callback of libc's qsort.
"""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import NamedTuple

DEMANGLE, INLINE_FRAMES, RETURN_ADDRESSES = 1, 2, 4
MAX_FRAMES = 256


class Location(ctypes.Structure):
    """struct graft_location"""

    _fields_ = [("module", c_void_p), ("offset", c_uint64)]


class RawFrame(ctypes.Structure):
    """struct graft_frame"""

    _fields_ = [
        ("index", c_size_t),
        ("function", c_char_p),
        ("file", c_char_p),
        ("module", c_char_p),
        ("module_address", c_uint64),
        ("line", c_uint32),
        ("column", c_uint32),
        ("discriminator", c_uint32),
        ("is_inlined", c_bool),
    ]


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    module: str


unwinder = ctypes.CDLL("libgraft.so.0")
unwinder.graft_unwind.argtypes = [POINTER(c_void_p), c_size_t]
unwinder.graft_unwind.restype = c_size_t
unwinder.graft_locate.argtypes = [POINTER(c_void_p), c_size_t, POINTER(Location)]
unwinder.graft_locate.restype = None

names = ctypes.CDLL("libgraft-symbolize.so.0")
names.graft_symbolizer_open_process.argtypes = []
names.graft_symbolizer_open_process.restype = c_void_p
names.graft_symbolizer_close.argtypes = [c_void_p]
names.graft_symbolizer_close.restype = None
names.graft_symbolize_locations.argtypes = [c_void_p, POINTER(Location), c_size_t, c_uint32, POINTER(c_size_t)]
names.graft_symbolize_locations.restype = POINTER(RawFrame)


def take_stack() -> ctypes.Array[Location]:
    """Returns this thread's native stack, the innermost frame first."""
    addresses = (c_void_p * MAX_FRAMES)()
    count = unwinder.graft_unwind(addresses, MAX_FRAMES)
    locations = (Location * count)()
    unwinder.graft_locate(addresses, count, locations)
    return locations


def text(raw: bytes | None) -> str:
    return raw.decode(errors="backslashreplace") if raw else "??"


class Symbolizer:
    """Names stacks, for one thread at a time. It keeps files open, so use one for many stacks, in a `with`."""

    def __enter__(self) -> "Symbolizer":
        self.handle = names.graft_symbolizer_open_process()
        return self

    def __exit__(self, *exception: object) -> None:
        names.graft_symbolizer_close(self.handle)

    def frames(self, stack: ctypes.Array[Location]) -> list[Frame]:
        """Copies the frames, since the library's own are valid only until its next call."""
        count = c_size_t()
        flags = DEMANGLE | INLINE_FRAMES | RETURN_ADDRESSES
        found = names.graft_symbolize_locations(self.handle, stack, len(stack), flags, ctypes.byref(count))
        return [Frame(text(raw.function), text(raw.file), raw.line, text(raw.module)) for raw in found[: count.value]]


def main() -> None:
    stacks: list[ctypes.Array[Location]] = []

    def compare(left: int, right: int) -> int:
        stacks.append(take_stack())
        return c_int.from_address(left).value - c_int.from_address(right).value

    numbers = (c_int * 2)(7, 3)
    callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)(compare)
    ctypes.CDLL("libc.so.6").qsort(numbers, c_size_t(len(numbers)), c_size_t(ctypes.sizeof(c_int)), callback)
    with Symbolizer() as symbolizer:
        for frame in symbolizer.frames(stacks[0]):
            print(f"{frame.function} at {frame.file}:{frame.line} in {frame.module}")


if __name__ == "__main__":
    main()
