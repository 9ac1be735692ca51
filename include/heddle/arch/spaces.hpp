// Views, with the address spaces that they reach through intrinsics.
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/descriptor/view.hpp"
