version: "@VERSION@"
description: Speaker verification in freestanding, integer C99
license: MIT
