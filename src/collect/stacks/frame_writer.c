#include "collect/stacks/frame_writer.h"

uint32_t frame_writer_place(const frame_writer *writer, uint32_t caller, code_place place)
{
    if (place.module == NO_INDEX) {
        return frame_writer_mark(writer, caller, MODULE_UNMAPPED, 0);
    }
    return frame_table_intern(writer->frames, caller,
                              module_table_publish(writer->modules, place.module), place.offset);
}

uint32_t frame_writer_mark(const frame_writer *writer, uint32_t caller, module_kind kind,
                           uint64_t value)
{
    code_place place = {module_table_special(writer->modules, kind), value};
    return frame_writer_place(writer, caller, place);
}

uint32_t frame_writer_end(const frame_writer *writer, truncation end)
{
    return end == TRUNCATED_NOT ? NO_INDEX
                                : frame_writer_mark(writer, NO_INDEX, MODULE_TRUNCATED, end);
}
