#include "report/roofline/limits_page.h"

#include <inttypes.h>
#include <time.h>

static const char *const CSV_PATHS[] = {"name", "value", "unit", NULL};

static const column WIDTH = {"width", "One core", .style = STYLE_LABEL};
static const column DOUBLES = {"double", "Double GFLOP/s", .style = STYLE_PERCENT};
static const column SINGLES = {"single", "Single GFLOP/s", .style = STYLE_PERCENT};
static const column *const PEAK_COLUMNS[] = {&WIDTH, &DOUBLES, &SINGLES, NULL};

static const column LEVEL = {"level", "Data in", .style = STYLE_LABEL};
static const column SIZE = {"size", "Size", .style = STYLE_LABEL, .expendability = 1};
static const column TESTED = {"tested", "Tested", .style = STYLE_LABEL, .expendability = 2};
static const column READ = {"read", "Read GB/s", .style = STYLE_PERCENT};
static const column TRIAD = {"triad", "Triad GB/s", .style = STYLE_PERCENT};
static const column *const TIER_COLUMNS[] = {&LEVEL, &SIZE, &TESTED, &READ, &TRIAD, NULL};

static cell figure(double value)
{
    return value > 0 ? cell_real(value) : UNKNOWN_CELL;
}

static void add_bandwidth(datum *object, bandwidth speed)
{
    datum_add(object, "read_gbytes_per_s", figure(speed.read));
    datum_add(object, "triad_gbytes_per_s", figure(speed.triad));
}

static const char *date_of(page *sheet, uint64_t unix_s)
{
    struct tm date = {0};
    gmtime_r(&(time_t){(time_t)unix_s}, &date);
    return page_text(sheet, "%04d-%02d-%02dT%02d:%02d:%02dZ", date.tm_year + 1900, date.tm_mon + 1,
                     date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
}

static datum *add_limits(page *sheet, cpu_type type, const machine_limits *limits, datum *parent)
{
    datum *object = datum_add_object(parent, "limits");
    datum_add(object, "cpu_model", cell_text(*type.model ? type.model : NULL));
    datum_add(object, "cpu_identity", cell_text(type.identity));
    datum_add(object, "measured_at", cell_text(date_of(sheet, limits->measured_unix_s)));
    datum_add(object, "disturbed", cell_flag(limits->is_disturbed));
    datum_add(object, "clock_ghz", figure(limits->clock_ghz));
    datum *peaks = datum_add_list(object, "peaks");
    for (size_t i = 0; i < limits->peak_count; i++) {
        datum *entry = datum_add_object(peaks, NULL);
        datum_add(entry, "vector_bits", cell_integer(limits->peaks[i].bits));
        datum_add(entry, "double_gflops", figure(limits->peaks[i].double_gflops));
        datum_add(entry, "single_gflops", figure(limits->peaks[i].single_gflops));
    }
    datum *levels = datum_add_list(object, "levels");
    for (tier level = 0; level < TIER_COUNT; level++) {
        const tier_limit *own = &limits->tiers[level];
        if (own->bytes || own->tested_bytes || level == TIER_MEMORY) {
            datum *entry = datum_add_object(levels, NULL);
            datum_add(entry, "level", cell_text(TIER_NAMES[level]));
            datum_add(entry, "bytes", cell_unless_zero(own->bytes));
            datum_add(entry, "tested_bytes", cell_unless_zero(own->tested_bytes));
            add_bandwidth(entry, own->speed);
        }
    }
    datum *all = datum_add_object(object, "all_cpus");
    datum_add(all, "cpus", cell_unless_zero(limits->cpus));
    add_bandwidth(all, limits->all_cpus);
    return object;
}

void limits_page_add_data(page *sheet, const run_limits *found, datum *parent)
{
    if (found && !found->absence) {
        datum_add(add_limits(sheet, found->type, &found->machine.limits, parent), "source",
                  cell_text(found->source));
    } else {
        datum_add(parent, "limits", UNKNOWN_CELL);
    }
    datum_add(parent, "limits_note", cell_text(found ? found->absence : "there is no run"));
}

char *limits_page_describe(const run_limits *found)
{
    if (found->absence) {
        return text_format("unknown: %s", found->absence);
    }
    const machine_limits *limits = &found->machine.limits;
    char *text = text_format("%.2f GHz and %.0f GFLOP/s in double precision on one core",
                             limits->clock_ghz, machine_limits_gflops(limits, UINT32_MAX, false));
    const char *lead = "; a triad's GB/s:";
    for (tier level = 0; level < TIER_COUNT; level++) {
        if (limits->tiers[level].speed.triad > 0) {
            text_append(&text, "%s %s %.0f", lead, TIER_NAMES[level],
                        limits->tiers[level].speed.triad);
            lead = ",";
        }
    }
    if (limits->is_disturbed) {
        text_append(&text, ". The node was busy when these were measured, so they may be low");
    }
    return text;
}

static void add_row(datum *rows, const char *name, double value, const char *unit)
{
    datum *row = datum_add_object(rows, NULL);
    datum_add(row, "name", cell_text(name));
    datum_add(row, "value", figure(value));
    datum_add(row, "unit", cell_text(unit));
}

static void add_peaks(page *sheet, const machine_limits *limits, datum *rows)
{
    table shown = table_new(PEAK_COLUMNS);
    for (size_t i = 0; i < limits->peak_count; i++) {
        const flop_peak *peak = &limits->peaks[i];
        const char *name = peak->bits ? page_text(sheet, "%" PRIu32 "-bit", peak->bits) : "scalar";
        table_add_row(&shown, (cell[]){cell_text(name), figure(peak->double_gflops),
                                       figure(peak->single_gflops)});
        add_row(rows, page_text(sheet, "%s double", name), peak->double_gflops, "GFLOP/s");
        add_row(rows, page_text(sheet, "%s single", name), peak->single_gflops, "GFLOP/s");
    }
    page_add_gap(sheet);
    page_add_table(sheet, shown);
}

static cell size_cell(page *sheet, uint64_t bytes)
{
    return cell_text(bytes ? page_size(sheet, bytes) : NULL);
}

static void add_tier(page *sheet, const char *name, tier_limit own, table *shown, datum *rows)
{
    if (own.bytes || own.speed.read > 0) {
        table_add_row(shown, (cell[]){cell_text(name), size_cell(sheet, own.bytes),
                                      size_cell(sheet, own.tested_bytes), figure(own.speed.read),
                                      figure(own.speed.triad)});
        add_row(rows, page_text(sheet, "%s read", name), own.speed.read, "GB/s");
        add_row(rows, page_text(sheet, "%s triad", name), own.speed.triad, "GB/s");
    }
}

static void add_tiers(page *sheet, const machine_limits *limits, datum *rows)
{
    table shown = table_new(TIER_COLUMNS);
    for (tier level = 0; level < TIER_COUNT; level++) {
        add_tier(sheet, TIER_NAMES[level], limits->tiers[level], &shown, rows);
    }
    if (limits->cpus > 1) {
        add_tier(sheet, page_text(sheet, "memory on %" PRIu32 " CPUs", limits->cpus),
                 (tier_limit){0, limits->tiers[TIER_MEMORY].tested_bytes, limits->all_cpus}, &shown,
                 rows);
    }
    page_add_gap(sheet);
    page_add_table(sheet, shown);
}

static void add_warnings(page *sheet, const machine_limits *limits)
{
    if (limits->is_disturbed) {
        page_warn(sheet, "disturbed",
                  "other work ran on these CPUs meanwhile, so the figures may be low. Calibrate "
                  "again on an idle node");
    }
    if (!limits->tiers[TIER_L1].bytes) {
        page_warn(sheet, "no-cache-sizes",
                  "the kernel does not state the sizes of the caches, so L2 and L3 are not "
                  "measured");
    }
    if (!limits->tiers[TIER_MEMORY].tested_bytes) {
        page_warn(sheet, "no-memory-bandwidth",
                  "too little memory is free for an array that misses the caches, so its bandwidth "
                  "is not measured. Give the job more memory");
    }
}

page *limits_page_make(cpu_type type, const machine_limits *limits)
{
    page *sheet = page_new("calibrate");
    sheet->title = page_text(sheet, "Limits: %s", *type.model ? type.model : type.identity);
    add_warnings(sheet, limits);
    add_limits(sheet, type, limits, &sheet->data);
    datum *rows = datum_add_list(&sheet->data, "rows");
    sheet->csv_rows = rows;
    sheet->csv_paths = CSV_PATHS;
    page_add_labelled(sheet, "Clock", page_text(sheet, "%.2f GHz", limits->clock_ghz));
    add_row(rows, "clock", limits->clock_ghz, "GHz");
    add_peaks(sheet, limits, rows);
    add_tiers(sheet, limits, rows);
    return sheet;
}
