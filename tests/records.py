"""Makes records and experiments as docs/format.md describes them, with none of the product's code.

A record is a pair of its kind and its bytes.
"""
from streams import make_chunk, packed_chunk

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


def place(rank, ranks):
    return ("", 0, 0, 0, 0, 0) if rank is None else ("Slurm", 1, rank + 1, ranks + 1, 0, 0)


def start(rank=None, ranks=1, events=(), command=("./app",), variables=("OMP_NUM_THREADS=2",)):
    return 1, fields("0.1.0", 1, list(command), "/run", list(variables), place(rank, ranks), "perf",
                     SECOND // 250, "dwarf", "n01", "6.1", "x86_64", "A CPU", "0-7", "0-7", 0, 1, 0,
                     list(events), "x86_64,AuthenticAMD,25,1,avx,fma,avx2", 1)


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


def span(start_ns=0, end_ns=SECOND, cores=()):
    """`cores` names the types of core, on each of which two events were counted half the time."""
    return 7, fields(start_ns, end_ns, 0, 0, [
        (event, core, name, SECOND // 4, SECOND // 4)
        for core, name in enumerate(cores) for event in (0, 1)])


def by_frame(counts):
    frames = sorted(counts)
    return [(later - earlier, counts[later]) for earlier, later in zip([0, *frames], frames)]


def usage(samples, thread_number=0, cpus="0"):
    return 8, fields(thread_number, SECOND, 0, 0, cpus, by_frame(samples))


def counts(by_number, thread_number=0, event=0, core=0):
    return 9, fields(thread_number, event, by_frame(by_number), core, by_frame(by_number))


def part(kind, cpus, remark=""):
    return 12, fields(kind, 1, 1 << 20, cpus, remark)


def nest(header, samples, module_number=0, parent=0, instructions=4, entry=0, unsafe=0,
         own=(0, 0, 0), rises=0, falls=0, outer=(0, 0, 0, 0), trips=0, stride=1,
         trip_spread=0):
    """One loop for nests(). `own` has runs, steps and advance; `outer` has its distance first."""
    return (parent, module_number, header, instructions, entry, unsafe, bool(parent), 0, samples,
            0, *own, 0, rises, falls, *outer, 0, 0, 0, 0,
            samples if trips else 0, round(trips * 1000 * (1 + trip_spread ** 2 / 2)), trips * 1000,
            round(trip_spread * 1000), 0, 0, 0, 0,
            outer[3], stride, trips or own[2])


def nests(*loops, thread_number=0):
    return 13, fields(thread_number, len(loops[0]), list(loops))


def note(code, message):
    return 10, fields(code, message)


def end():
    return 11, fields(1, 0, 0, 0)


def sized(record):
    return number(len(record[1])) + record[1]


def packed(many):
    """One compressed chunk of records of one kind."""
    many = list(many)
    return packed_chunk(many[0][0], b"".join(map(sized, many)))


def sampled(*middle, samples=None, **options):
    """A whole stream of one thread, around records of modules and frames."""
    return [start(**options), *(middle or (module(kind=ANONYMOUS), frame(0, 0, 0))), process(),
            thread(), span(), usage(samples or {0: 250}), end()]


def write_experiment(directory, *streams):
    """Each stream is a list of records, or of the bytes of whole chunks."""
    (directory / "nodes/node").mkdir(parents=True)
    (directory / "experiment").write_text(MARKER)
    for rank, records in enumerate(streams):
        (directory / f"nodes/node/0000000000000001-1.rank-{rank}.stream").write_bytes(
            MAGIC + b"".join(record if isinstance(record, bytes)
                             else make_chunk(record[0], sized(record)) for record in records))
    return directory
