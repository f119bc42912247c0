#include "report/machine_page.h"

#include "report/facts.h"
#include "report/machine/sections.h"

page *machine_page(const report *made)
{
    page *sheet = page_new("machine");
    sheet->run = made;
    char *size = facts_describe_size(made->whole);
    sheet->title = page_text(sheet, "Machine, binding and build: %s", size);
    free(size);
    node_maps nodes = node_maps_make(made->loaded, made->whole);
    machine_add_nodes(sheet, &nodes);
    machine_add_launch(sheet, made);
    machine_add_binding(sheet, made, &nodes);
    machine_add_builds(sheet, made);
    node_maps_free(&nodes);
    return sheet;
}
