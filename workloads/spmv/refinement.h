/* The numbering that a finite-element code leaves when it refines a coarse mesh again and again. */
#ifndef WORKLOADS_SPMV_REFINEMENT_H
#define WORKLOADS_SPMV_REFINEMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives each of side^3 interior nodes its number, in an array in lexicographic order. The coarse
 * mesh has at most 5^3 cubes. Its nodes come first, then each level's edge midpoints in order of
 * first appearance. Where halving does not arrive at side + 1 cubes, the mesh is the next larger
 * one, whose surplus nodes get no number. Returns false after a message. */
bool refinement_number_nodes(uint32_t *number, size_t side);

#endif
