#include "analysis/model/copies.h"

#include "analysis/model/widen.h"

enum { LOOK_AHEAD = 256 };

static bool is_renamed_copy(const model_step *step)
{
    const operation *work = &step->work;
    return work->kind == OPERATION_MOVE && step->costs.instructions == 1 &&
           step->costs.latency == 0 && work->reads.count == 1 && work->writes.count == 1 &&
           !work->access.loads && !work->access.stores;
}

static bool uses_register(const operation *work, register_id id)
{
    const memory_access *access = &work->access;
    return register_list_holds(&work->reads, id) ||
           ((access->loads || access->stores) &&
            (access->address.base == id || access->address.index == id));
}

static bool outlives_original(const model_body *body, size_t index)
{
    register_id original = body->steps.items[index].work.reads.items[0];
    register_id copy = body->steps.items[index].work.writes.items[0];
    bool is_overwritten = false;
    for (size_t ahead = 1; ahead <= LOOK_AHEAD; ahead++) {
        const operation *work = &body->steps.items[(index + ahead) % body->steps.count].work;
        if (is_overwritten && uses_register(work, copy)) {
            return true;
        }
        if (register_list_holds(&work->writes, copy)) {
            break;
        }
        is_overwritten |= register_list_holds(&work->writes, original);
    }
    return false;
}

/* Or NULL. */
static char *forced_text(const model_step *step)
{
    text_list words = {0};
    widen_split(step->text, &words);
    char *text = NULL;
    if (words.count == 3 && step->work.is_vector) {
        text = text_format("vorps %s, %s, %s", words.items[1], words.items[1], words.items[2]);
    } else if (words.count == 3 &&
               (text_equal(words.items[0], "movq") || text_equal(words.items[0], "movl"))) {
        text = text_format("lea (%s), %s", words.items[1], words.items[2]);
    }
    text_list_free(&words);
    return text;
}

void copies_force_outliving(model_body *body, text_pool *texts)
{
    for (size_t i = 0; i < body->steps.count; i++) {
        model_step *step = &body->steps.items[i];
        char *text = is_renamed_copy(step) && outlives_original(body, i) ? forced_text(step) : NULL;
        if (text) {
            step->text = text_pool_take(texts, text);
            step->is_forced_copy = true;
        }
    }
}
