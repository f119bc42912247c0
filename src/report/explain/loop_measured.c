/* The measured rate of a loop, for programs and for people. */
#include <math.h>

#include "report/explain/parts.h"

static const double NOTABLE_AROUND_SHARE = 0.05;

static cell trip_cell(const loop_rate *rate)
{
    return rate->trip_count > 0 ? cell_real(rate->trip_count) : UNKNOWN_CELL;
}

static cell work_cell(const loop_rate *rate, double value)
{
    return rate->has_work ? cell_real(value) : UNKNOWN_CELL;
}

datum *loop_measured_add(const loop_rate *rate, datum *object)
{
    datum *entry = NULL;
    if (rate->method) {
        entry = datum_add_object(object, "measured");
        datum_add(entry, "trip_count", trip_cell(rate));
        datum_add(entry, "ns_per_iteration", cell_real(rate->ns_per_iteration));
        datum_add(entry, "gflops", work_cell(rate, rate->gflops));
        datum_add(entry, "gbytes_per_s", work_cell(rate, rate->gbytes_per_s));
        datum_add(entry, "method", cell_text(rate->method));
        datum_add(entry, "error_pct", cell_real(100 * rate->error));
        datum_add(entry, "set_up_pct", cell_real(100 * rate->around_share));
    } else {
        datum_add(object, "measured", UNKNOWN_CELL);
    }
    datum_add(object, "measured_obstacle", cell_text(rate->obstacle));
    datum_add(object, "measured_note", cell_text(rate->note));
    datum_add(object, "trip_count", trip_cell(rate));
    datum_add(object, "trip_count_error_pct",
              rate->trip_count > 0 ? cell_real(100 * rate->trip_error) : UNKNOWN_CELL);
    return entry;
}

/* Three digits, or all those before the point. */
static int decimals_of(double value)
{
    return value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : 3;
}

static void append_duration(char **text, double ns)
{
    static const char *const UNITS[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 1000 && unit + 1 < sizeof UNITS / sizeof *UNITS; unit++) {
        ns /= 1000;
    }
    text_append(text, "%.*f %s", decimals_of(ns), ns, UNITS[unit]);
}

char *loop_measured_describe(const loop_rate *rate)
{
    if (!rate->method) {
        return text_format("none: %s", rate->note);
    }
    char *text = NULL;
    if (rate->gflops > 0) {
        text_append(&text, "%.*f GFLOP/s, ", decimals_of(rate->gflops), rate->gflops);
    }
    if (rate->gbytes_per_s > 0) {
        text_append(&text, "%.*f GB/s, ", decimals_of(rate->gbytes_per_s), rate->gbytes_per_s);
    }
    append_duration(&text, rate->ns_per_iteration);
    text_append(&text, " an iteration for a thread, +/- %.0f%% by %s", ceil(100 * rate->error),
                rate->method);
    if (rate->around_share >= NOTABLE_AROUND_SHARE) {
        text_append(&text, "; %.0f%% of that is the set-up around it", 100 * rate->around_share);
    }
    if (rate->note) {
        text_append(&text, "; %s", rate->note);
    }
    return text;
}

char *loop_measured_describe_trips(const loop_rate *rate)
{
    if (rate->trip_count == 0) {
        return NULL;
    }
    bool is_exact =
        rate->trip_error < 0.001 && fabs(rate->trip_count - round(rate->trip_count)) < 0.01;
    char *text =
        text_format("%.*f iteration%s an entry", is_exact || rate->trip_count >= 100 ? 0 : 1,
                    rate->trip_count, rate->trip_count < 1.01 && is_exact ? "" : "s");
    if (rate->trip_error >= 0.001) {
        text_append(&text, ", +/- %.0f%%", ceil(100 * rate->trip_error));
    }
    return text;
}
