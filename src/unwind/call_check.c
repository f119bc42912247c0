#include "unwind/call_check.h"

#include "base/index_map.h"
#include "base/memory.h"
#include "binary/code_walk.h"
#include "binary/range_map.h"
#include "unwind/cfi_index.h"

enum {
    /* Beyond this a cache forgets all, so that its memory stays bounded. */
    REMEMBERED_LIMIT = 90000,
    STUB_INSTRUCTIONS = 6,
    /* This keeps any one question short, since samples pile up meanwhile. */
    DECODED_LIMIT = 256 << 10,
};

/* The questions whose answers are cached. */
typedef enum { ASK_KIND, ASK_FUNCTION, ASK_RETURN, ASK_EXITS } question;

struct call_check {
    elf_file *file;
    isa_kind isa;
    unwind_table *rules;
    cfi_index *descriptions;
    index_map answers; /* by offset and question */
    ARRAY(transfer_list) exits;
    index_map uses;
    bool has_searched;
};

call_check *call_check_new(int fd, unwind_table *rules)
{
    elf_file *file = elf_file_from_fd(fd, "the module", NULL);
    if (!file) {
        return NULL;
    }
    call_check *check = memory_new(1, sizeof *check);
    *check = (call_check){
        .file = file, .isa = code_isa(file), .rules = rules, .descriptions = cfi_index_new(file)};
    return check;
}

static void forget(call_check *check)
{
    for (size_t i = 0; i < check->exits.count; i++) {
        ARRAY_FREE(&check->exits.items[i]);
    }
    ARRAY_FREE(&check->exits);
    index_map_free(&check->answers);
}

void call_check_free(call_check *check)
{
    if (!check) {
        return;
    }
    forget(check);
    index_map_free(&check->uses);
    cfi_index_free(check->descriptions);
    elf_file_close(check->file);
    free(check);
}

static uint32_t recall(call_check *check, file_offset offset, question asked)
{
    if (check->answers.count >= REMEMBERED_LIMIT) {
        forget(check);
    }
    return index_map_get(&check->answers, offset, asked);
}

static bool is_in_got(const elf_file *file, elf_address address)
{
    static const char *const names[] = {".got", ".got.plt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const elf_section *section = elf_file_section(file, names[i]);
        if (section && address - section->address < section->content.left) {
            return true;
        }
    }
    return false;
}

static transfer through(const call_check *check, elf_address slot, elf_address from)
{
    return is_in_got(check->file, slot) ? (transfer){TRANSFER_THROUGH_GOT, (int64_t)(slot - from)}
                                        : (transfer){TRANSFER_ANYWHERE, 0};
}

/* x86-64 cannot be decoded backwards, so each length is tried. The forms that name their target
 * come first, since the last bytes of those can pass for a shorter call. */
transfer call_check_call_at(const call_check *check, file_offset site)
{
    static const uint8_t x86_64_lengths[] = {5, 6, 2, 3, 4, 7, 0};
    static const uint8_t aarch64_lengths[] = {4, 0};
    elf_address last = 0;
    if (!elf_file_address_of(check->file, site, &last) ||
        (last + 1) % instruction_alignment(check->isa) != 0) {
        return (transfer){0};
    }
    for (const uint8_t *length = check->isa == ISA_AARCH64 ? aarch64_lengths : x86_64_lengths;
         *length; length++) {
        elf_address start = last + 1 - *length;
        byte_reader code = elf_file_bytes_in(check->file, (elf_range){start, last + 1});
        instruction call;
        if (code.left != *length ||
            !instruction_decode(check->isa, code.next, code.left, start, &call) ||
            call.length != *length) {
            continue;
        }
        if (call.control == CONTROL_CALL && elf_file_code_at(check->file, call.target)) {
            return (transfer){TRANSFER_DIRECT, (int64_t)(call.target - last)};
        }
        if (call.control == CONTROL_CALL_INDIRECT) {
            return through(check, call.reference, last);
        }
    }
    return (transfer){0};
}

bool call_check_is_call(call_check *check, file_offset site)
{
    uint32_t kind = recall(check, site, ASK_KIND);
    if (kind == NO_INDEX) {
        kind = call_check_call_at(check, site).kind;
        index_map_put(&check->answers, site, ASK_KIND, kind);
    }
    return kind != TRANSFER_NONE;
}

/* Empty, at the address, when no unwind data covers it. */
static elf_range function_around(call_check *check, elf_address address)
{
    cfi_entry entry;
    return cfi_index_find(check->descriptions, address, &entry) ? entry.range
                                                                : (elf_range){address, address};
}

file_offset call_check_function_at(call_check *check, file_offset inside)
{
    static const uint32_t none = NO_INDEX - 1;
    uint32_t depth = recall(check, inside, ASK_FUNCTION);
    if (depth == NO_INDEX) {
        elf_address address = 0;
        elf_range range = elf_file_address_of(check->file, inside, &address)
                              ? function_around(check, address)
                              : (elf_range){0};
        bool is_sound = range_holds(range, address) && address - range.start < none &&
                        address - range.start <= inside;
        depth = is_sound ? (uint32_t)(address - range.start) : none;
        index_map_put(&check->answers, inside, ASK_FUNCTION, depth);
    }
    return depth == none ? NO_FUNCTION : inside - depth;
}

/* The GOT slot that the code at `entry` jumps through straight away, or 0. */
static elf_address stub_slot(const call_check *check, elf_address entry)
{
    code_walk walk = code_walk_start(check->file, (elf_range){entry, UINT64_MAX});
    elf_address slot = 0;
    instruction next;
    for (int i = 0; i < STUB_INSTRUCTIONS && code_walk_next(&walk, &next); i++) {
        slot = next.reference || check->isa == ISA_X86_64 ? next.reference : slot;
        if (next.control != CONTROL_NEXT) {
            return next.control == CONTROL_JUMP_INDIRECT && is_in_got(check->file, slot) ? slot : 0;
        }
    }
    return 0;
}

bool call_check_is_stub(const call_check *check, file_offset entry)
{
    elf_address address = 0;
    return elf_file_address_of(check->file, entry, &address) && stub_slot(check, address) != 0;
}

static bool read_nothing(void *context, process_address address, uint64_t *word)
{
    (void)context, (void)address, (void)word;
    return false;
}

/* That tells a `switch` from a tail call, before which the frame is taken down. */
static bool has_frame(const call_check *check, file_offset site)
{
    static const process_address stack_pointer = 1U << 30;
    unsigned stack = unwind_stack_register(check->isa);
    unwind_frame frame = {.is_interrupted = true, .known = 1U << stack};
    frame.values[stack] = stack_pointer;
    unwind_details details;
    unwind_outcome outcome =
        unwind_step(check->rules, site, &(unwind_memory){read_nothing, NULL}, &frame, &details);
    return details.cfa ? details.cfa > stack_pointer + sizeof(uint64_t)
                       : outcome == UNWIND_NO_REGISTER;
}

static void find_exits(call_check *check, file_offset offset, elf_address entry,
                       transfer_list *exits)
{
    elf_address slot = stub_slot(check, entry);
    elf_range range = function_around(check, entry);
    if (slot || range.start == range.end || range.end - range.start > DECODED_LIMIT) {
        ARRAY_PUSH(exits, through(check, slot, entry));
        return;
    }
    code_walk walk = code_walk_start(check->file, range);
    for (instruction next; code_walk_next(&walk, &next);) {
        if ((next.control == CONTROL_JUMP || next.control == CONTROL_BRANCH) &&
            !range_holds(range, next.target)) {
            ARRAY_PUSH(exits, (transfer){TRANSFER_DIRECT, (int64_t)(next.target - entry)});
        } else if (next.control == CONTROL_JUMP_INDIRECT &&
                   !has_frame(check, offset + (next.address - entry))) {
            ARRAY_PUSH(exits, through(check, next.reference, entry));
        }
    }
}

const transfer_list *call_check_exits(call_check *check, file_offset entry)
{
    uint32_t index = recall(check, entry, ASK_EXITS);
    if (index == NO_INDEX) {
        transfer_list exits = {0};
        elf_address address = 0;
        if (elf_file_address_of(check->file, entry, &address)) {
            find_exits(check, entry, address, &exits);
        }
        index = (uint32_t)check->exits.count;
        ARRAY_PUSH(&check->exits, exits);
        index_map_put(&check->answers, entry, ASK_EXITS, index);
    }
    return &check->exits.items[index];
}

function_uses call_check_uses(call_check *check, file_offset entry)
{
    if (!check->has_searched) {
        check->has_searched = true;
        function_uses_search(check->file, &check->uses);
    }
    elf_address address = 0;
    uint32_t uses = elf_file_address_of(check->file, entry, &address)
                        ? index_map_get(&check->uses, address, 0)
                        : NO_INDEX;
    return uses == NO_INDEX ? USES_UNKNOWN : uses;
}

static bool decode_lacks_return(call_check *check, file_offset inside)
{
    elf_address address = 0;
    if (!elf_file_address_of(check->file, inside, &address)) {
        return false;
    }
    elf_range range = function_around(check, address);
    bool lacks_return = range.start != range.end && range.end - range.start <= DECODED_LIMIT;
    code_walk walk = code_walk_start(check->file, range);
    for (instruction next; lacks_return && code_walk_next(&walk, &next);) {
        lacks_return = next.control != CONTROL_RETURN;
    }
    return lacks_return;
}

bool call_check_lacks_return(call_check *check, file_offset inside)
{
    uint32_t answer = recall(check, inside, ASK_RETURN);
    if (answer == NO_INDEX) {
        answer = decode_lacks_return(check, inside);
        index_map_put(&check->answers, inside, ASK_RETURN, answer);
    }
    return answer;
}

bool call_check_stands_alone(const call_check *check)
{
    return elf_file_dynamic(check->file, DT_NEEDED) == 0;
}
