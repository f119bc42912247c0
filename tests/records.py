"""Makes records and experiments as docs/format.md describes them, with none of the product's code.

A record is a pair of its kind and its bytes.
"""
from streams import make_chunk

MAGIC = b"LOOPSCOP\1\0\0\0"
MARKER = "loopscope experiment\nformat 1\njob 0000000000000001\ngeneration 1\ncreated 1\n"
FILE, ANONYMOUS, UNMAPPED, TRUNCATED, KERNEL, INFERRED, LINK = range(7)
SECOND = 10**9


def number(value):
    low = bytearray()
    while value > 0x7f:
        low.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes([*low, value])


def fields(*values):
    def encode(value):
        if isinstance(value, str):
            return value.encode(errors="surrogateescape") + b"\0"
        if isinstance(value, list):
            return number(len(value)) + fields(*value)
        return fields(*value) if isinstance(value, tuple) else number(value)
    return b"".join(map(encode, values))


def place(rank, ranks, launcher="Slurm"):
    return ("", 0, 0, 0, 0, 0) if rank is None else (launcher, 1, rank + 1, ranks + 1, 0, 0)


def start(rank=None, ranks=1, events=(), cpus="0-7", text=None,
          cpu="x86_64,AuthenticAMD,25,1,avx,fma,avx2"):
    """`text` goes into every field that takes free text."""
    def free(usual):
        return text or usual
    return 1, fields(free("0.1.0"), 1, [free("./app")], free("/run"), [free("OMP_NUM_THREADS=2")],
                     place(rank, ranks, free("Slurm")), free("perf"), SECOND // 250, free("dwarf"),
                     free("n01"), free("6.1"), free("x86_64"), free("A CPU"), cpus, cpus, 0, 1, 0,
                     list(events), cpu)


def module(path="", identity="", kind=FILE, is_program=False):
    return 2, fields(kind, str(path), identity, is_program, 0)


def frame(distance, module_number, offset):
    return 3, fields(distance, module_number, offset)


def link(link_number, frame_number):
    return 4, fields(link_number, frame_number)


def process(own=0, parent=None, program="/run/app", rank=None, ranks=1):
    return 5, fields(own, 0 if parent is None else parent + 1, 100 + own, program,
                     place(rank, ranks), rank is not None)


def thread(own=0, process_number=0, name="app", cpus="0-7"):
    return 6, fields(own, process_number, 100 + own, name, 0, 0, cpus)


def span(start_ns=0, end_ns=SECOND):
    return 7, fields(start_ns, end_ns, 0, 0)


def by_frame(counts):
    frames = sorted(counts)
    return [(later - earlier, counts[later]) for earlier, later in zip([0, *frames], frames)]


def usage(samples, thread_number=0, cpus="0"):
    return 8, fields(thread_number, SECOND, 0, 0, cpus, by_frame(samples))


def counts(by_number, thread_number=0, event=0):
    return 9, fields(thread_number, event, by_frame(by_number))


def note(code, message):
    return 10, fields(code, message)


def end():
    return 11, fields(1, 0, 0, 0)


def sized(record):
    return number(len(record[1])) + record[1]


def write_experiment(directory, *streams):
    """Each stream is a list of records, or of the bytes of whole chunks."""
    (directory / "nodes/node").mkdir(parents=True)
    (directory / "experiment").write_text(MARKER)
    for rank, records in enumerate(streams):
        (directory / f"nodes/node/0000000000000001-1.rank-{rank}.stream").write_bytes(
            MAGIC + b"".join(record if isinstance(record, bytes)
                             else make_chunk(record[0], sized(record)) for record in records))
    return directory
