#include "flow/source_range.h"

void source_ranges_find(const function_flow *flow, function_loop *loops)
{
    source_frames frames = {0};
    for (uint32_t i = 0; i < flow->forest.count; i++) {
        binary_frames_at(flow->graph.code.module, loops[i].header, &frames);
        if (frames.count > 0) {
            loops[i].file = ARRAY_LAST(&frames)->position.file;
            loops[i].line_first = loops[i].line_last = ARRAY_LAST(&frames)->position.line;
        }
    }
    ARRAY_FREE(&frames);
}
