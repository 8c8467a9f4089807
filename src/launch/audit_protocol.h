/* Shared by the launcher and its LD_AUDIT library. Freestanding. */
#pragma once

#define STAND_IN_VARIABLE "GRAFT_STAND_INS"
