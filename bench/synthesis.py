"""Makes an experiment of many ranks and threads out of a real one, as docs/format.md describes it.

Each rank has the frames of one of many variants: a random part of a real rank's stacks, in an
order of its own. Each thread's slices are drawn at random from the real ones, with other counts.
"""
import random
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from records import MAGIC, MARKER, by_frame, fields, number, packed
from streams import chunks

START, MODULE, FRAME, LINK, PROCESS, THREAD, SLICE, USAGE, END = 1, 2, 3, 4, 5, 6, 7, 8, 11
VARIANTS = 64
USAGES_A_VARIANT = 200
RANKS_A_NODE = 16
KEPT_STACKS = 0.8


class Fields:
    def __init__(self, content: bytes) -> None:
        self.content, self.at = content, 0

    def number(self) -> int:
        value = shift = 0
        while True:
            byte = self.content[self.at]
            self.at += 1
            value |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                return value

    def take(self, size: int) -> bytes:
        self.at += size
        return self.content[self.at - size:self.at]

    def text(self) -> str:
        return self.take(self.content.index(0, self.at) + 1 - self.at)[:-1].decode()

    def texts(self) -> list[str]:
        return [self.text() for _ in range(self.number())]

    def skip_place(self) -> None:
        self.text()
        for _ in range(5):
            self.number()

    def rest(self) -> bytes:
        return self.content[self.at:]


def read_records(stream: Path) -> dict[int, list[bytes]]:
    by_kind = defaultdict(list)
    for kind, payload in chunks(stream.read_bytes()):
        reader = Fields(payload)
        while reader.at < len(payload):
            by_kind[kind].append(reader.take(reader.number()))
    return by_kind


def samples_of(usage: bytes) -> dict[int, int]:
    reader = Fields(usage)
    for _ in range(4):
        reader.number()
    reader.text()
    frame, samples = 0, {}
    for _ in range(reader.number()):
        frame += reader.number()
        samples[frame] = reader.number()
    return samples


@dataclass
class Variant:
    """`usages` are records without their thread."""
    real: dict[int, list[bytes]]
    definitions: bytes
    usages: list[bytes]


def renumber(real: dict[int, list[bytes]], leaves: list[int]) -> tuple[dict[int, int], bytes]:
    """The new number of each frame that the leaves need, and the chunks that define them."""
    numbers: dict[int, int] = {}
    frames: list[tuple[int, bytes]] = []

    def add(old: int) -> int:
        if old not in numbers:
            reader = Fields(real[FRAME][old])
            distance = reader.number()
            caller = add(old - distance) if distance else None
            numbers[old] = len(frames)
            frames.append(
                (FRAME, number(0 if caller is None else len(frames) - caller) + reader.rest()))
        return numbers[old]

    for leaf in leaves:
        add(leaf)
    links = [(LINK, fields(link.number(), add(link.number()))) for link in map(Fields, real[LINK])]
    modules = [(MODULE, module) for module in real[MODULE]]
    return numbers, b"".join(packed(many) for many in (modules, frames, links) if many)


def make_variant(real: dict[int, list[bytes]], period_ns: int, chance: random.Random) -> Variant:
    slices = [samples for samples in map(samples_of, real[USAGE]) if sum(samples.values()) > 10]
    leaves = sorted({frame for samples in slices for frame in samples})
    chance.shuffle(leaves)
    kept = set(leaves[:int(KEPT_STACKS * len(leaves))])
    numbers, definitions = renumber(real, [leaf for leaf in leaves if leaf in kept])
    usages = []
    for samples in chance.choices(slices, k=USAGES_A_VARIANT):
        own = [frame for frame in samples if frame in kept] or [leaves[0]]
        drawn: dict[int, int] = defaultdict(int)
        for frame in chance.choices(own, [samples.get(frame, 1) for frame in own],
                                    k=chance.randint(20, 24)):
            drawn[numbers[frame]] += 1
        usages.append(fields(sum(drawn.values()) * period_ns, 0, 0, "0", by_frame(drawn)))
    return Variant(real, definitions, usages)


def split_start(start: bytes) -> tuple[bytes, bytes, int, bytes]:
    """The bytes before the place, those from there to the host, the period, and the rest."""
    reader = Fields(start)
    reader.text(), reader.number(), reader.texts(), reader.text(), reader.texts()
    head = start[:reader.at]
    reader.skip_place()
    begin = reader.at
    reader.text()
    period_ns = reader.number()
    reader.text()
    middle = start[begin:reader.at]
    reader.text()
    return head, middle, period_ns, reader.rest()


def make_stream(variant: Variant, rank: int, ranks: int, threads: int, slices: int,
                chance: random.Random) -> bytes:
    head, middle, period_ns, tail = split_start(variant.real[START][0])
    place = fields("Slurm", 1, rank + 1, ranks + 1, rank % RANKS_A_NODE + 1, RANKS_A_NODE + 1)
    process = Fields(variant.real[PROCESS][-1])
    process.number(), process.number(), process.number()
    pid = 1000 + rank % RANKS_A_NODE * threads
    parts = [MAGIC, packed([(START, head + place + middle + fields(node_of(rank)) + tail)]),
             variant.definitions,
             packed([(PROCESS, fields(0, 0, pid, process.text()) + place + fields(1))]),
             packed((THREAD, fields(own, 0, pid + own, "app", 0, 0, str(pid + own - 1000)))
                    for own in range(threads))]
    length_ns = 25 * period_ns
    for index in range(slices):
        parts.append(packed([(SLICE, fields(index * length_ns, (index + 1) * length_ns, 0, 0))]))
        parts.append(packed((USAGE, number(own) + chance.choice(variant.usages))
                            for own in range(threads)))
    return b"".join([*parts, packed([(END, fields(1, 0, 0, 0))])])


def node_of(rank: int) -> str:
    return f"n{rank // RANKS_A_NODE:03}"


def synthesise(source: Path, target: Path, ranks: int, threads: int, slices: int = 40) -> None:
    """The source was recorded at about 250 Hz. A slice is about 0.1 s."""
    chance = random.Random(1)
    reals = [read_records(stream) for stream in sorted(source.glob("nodes/*/*.stream"))]
    variants = [make_variant(real, split_start(real[START][0])[2], chance)
                for real in chance.choices(reals, k=VARIANTS)]
    shutil.copytree(source / "modules", target / "modules")
    (target / "experiment").write_text(MARKER)
    for rank in range(ranks):
        folder = target / "nodes" / node_of(rank)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"0000000000000001-1.rank-{rank}.stream").write_bytes(
            make_stream(chance.choice(variants), rank, ranks, threads, slices, chance))
