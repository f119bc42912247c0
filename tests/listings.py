"""Innermost loops and their work, from GNU objdump's text alone: an oracle for `explain`."""
import re
from collections import namedtuple

# The bytes of `array_loads` and `array_stores` leave out the stack and constants. `bits` is the
# width of packed arithmetic or array accesses, and `arithmetic_bits` that of the first alone.
Work = namedtuple("Work", "instructions flops load_bytes store_bytes array_loads array_stores "
                          "bits arithmetic_bits", defaults=(0,) * 8)
# `paths` holds the Work of each way round. `later` holds the loops that can run after this one.
Loop = namedtuple("Loop", "address body paths later")

X86_BYTES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "XMMWORD": 16, "YMMWORD": 32,
             "ZMMWORD": 64}
X86_BITS = {"x": 128, "y": 256, "z": 512}
A64_BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16, "z": 16}
SVE_BYTES = 16


def work_of_one(flops, loaded, stored, is_fixed, bits, is_arithmetic):
    """Scalar code copies and masks whole registers too, so those have no width here."""
    arrays = (0, 0) if is_fixed else (loaded, stored)
    arithmetic_bits = bits if flops or is_arithmetic else 0
    return Work(1, flops, loaded, stored, *arrays, bits if any(arrays) else arithmetic_bits,
                arithmetic_bits)


def x86_work(name, operands):
    bits = max((X86_BITS[letter] for letter in re.findall(r"\b([xyz])mm\d", operands)), default=0)
    flops = 0
    if match := re.fullmatch(r"v?(add|sub|addsub|hadd|mul|div|sqrt|min|max|(fn?m[a-z]+\d+))"
                             r"([ps])([sd])", name):
        lanes = bits // 8 // A64_BYTES[match[4]] if match[3] == "p" else 1
        flops = lanes * (2 if match[2] else 1)
    moved = 0
    memory = re.search(r"(\w+) (?:PTR|BCST)", operands)
    if memory and not re.match("nop|prefetch|cs|data16", name):
        moved = X86_BYTES[memory[1]]
    if match := re.search(r"(?:gather|scatter)([dq])", name):
        index_bits = X86_BITS[re.search(r"[+[]([xyz])mm", operands)[1]]
        data_bits = X86_BITS[re.search(r"(?:^|,)([xyz])mm", operands)[1]]
        moved *= min(index_bits // {"d": 32, "q": 64}[match[1]], data_bits // 8 // moved)
    stores = memory and memory.start() == 0 and not re.match("cmp|test", name)
    loads = not stores or not re.search("mov|extr|scatter", name)
    is_packed = re.search("p[sd]$|^v?p|dq|[if](32|64|128)", name) and moved not in (4, 8)
    return work_of_one(flops, moved * loads, moved * bool(stores),
                       re.search(r"\[r[si]p|\[rbp-0x", operands), bits if is_packed else 0,
                       re.match("v?p(add|sub|mul|s[lr][la][wdq]$)", name))


def a64_moved(name, operands):
    data = operands[:operands.rindex("[")] if "[" in operands else operands
    if not data.startswith("{"):
        size = re.fullmatch(r"(?:ld|st)u?[rp]s?([bhw]?)", name)[1] or data[0]
        return A64_BYTES[size] * (2 if name[2] == "p" else 1)
    numbers = [int(number) for number in re.findall(r"[vz](\d+)\.", data)]
    registers = numbers[1] - numbers[0] + 1 if "-" in data else len(numbers)
    lanes, letter = re.search(r"\.(\d*)(\w)", data).groups()
    if data[1] == "z":
        lanes, letter = SVE_BYTES // A64_BYTES[letter], name[-1]
    return registers * A64_BYTES[letter] * (1 if name[3:4] == "r" else int(lanes or 1))


def a64_work(name, operands):
    shapes = [SVE_BYTES if file == "z" else int(lanes) * A64_BYTES[letter] for file, lanes, letter
              in re.findall(r"\b([vz])\d+\.(\d*)(\w)", operands) if lanes or file == "z"]
    size = max(shapes + [16] * bool(re.match(r"q\d", operands)), default=0)
    flops = 0
    if match := re.fullmatch(r"f(add[ap]?|subr?|n?mul|divr?|sqrt|m(?:in|ax)(?:nm)?|"
                             r"(n?m(?:add|sub|la|ls|ad|sb)|cmla))", name):
        is_scalar = operands[0] in "sd" and name != "fadda"
        lanes = 1 if is_scalar else size // A64_BYTES[re.search(r"\.\d*(\w)", operands)[1]]
        flops = lanes * (2 if match[2] else 1)
    moved = a64_moved(name, operands) if name[:2] in ("ld", "st") else 0
    return work_of_one(flops, moved * (name[:2] == "ld"), moved * (name[:2] == "st"),
                       "[sp" in operands, size * 8,
                       re.fullmatch("add|saddw2?|sub|mul|lsl|shl|adr", name))


def successors(code):
    """Leaves out calls, which in these kernels only report an error."""
    graph = {}
    for (address, (name, operands)), after in zip(code.items(), [*list(code)[1:], None]):
        targets = [] if name in ("ret", "jmp", "b", "call", "bl") else [after]
        if re.fullmatch(r"j\w+|b|b\.\w+|[ct]bn?z", name):
            targets.append(int(re.search(r"(\w+) <", operands)[1], 16))
        graph[address] = [target for target in targets if target in code]
    return graph


def back_edges(graph):
    found, seen, trail = set(), set(), []
    pending = [iter([min(graph)])]
    while pending:
        target = next(pending[-1], None)
        if target is None:
            pending.pop()
            del trail[-1:]
        elif target in trail:
            found.add((trail[-1], target))
        elif target not in seen:
            seen.add(target)
            trail.append(target)
            pending.append(iter(graph[target]))
    return found


def reachable(graph, start):
    found, pending = set(), [start]
    while pending:
        fresh = set(graph[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found


def add(a, b):
    return Work(*map(sum, zip(a[:-2], b[:-2])), *map(max, zip(a[-2:], b[-2:])))


def innermost_loops(code, work_of):
    graph = successors(code)
    backs = back_edges(graph)
    forward = {at: [to for to in targets if (at, to) not in backs] for at, targets in graph.items()}
    backward = {at: [] for at in graph}
    for at, targets in forward.items():
        for target in targets:
            backward[target].append(at)
    headers = {header for _, header in backs}
    loops = []
    for header in sorted(headers):
        latches = {latch for latch, target in backs if target == header}
        after = reachable(forward, header)
        body = after & latches.union(*(reachable(backward, latch) for latch in latches))
        if body & headers:
            continue
        paths, pending = set(), [(header, Work())]
        while pending:
            at, work = pending.pop()
            work = add(work, work_of(*code[at]))
            paths |= {work} if at in latches else set()
            pending += [(target, work) for target in forward[at] if target in body]
        loops.append(Loop(header, body | {header}, paths, after & headers))
    return loops


def loops_by_function(listing, is_x86):
    """`listing` is from `objdump -d --no-show-raw-insn`, with `-M intel` for x86-64."""
    functions = {}
    for name, text in re.findall(r"^\w+ <(\w+)>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S):
        code = {int(address, 16): (mnemonic, operands) for address, mnemonic, operands
                in re.findall(r"^ *(\w+):\t(\S+)[ \t]*(.*)", text, re.M)}
        functions[name] = innermost_loops(code, x86_work if is_x86 else a64_work)
    return functions
