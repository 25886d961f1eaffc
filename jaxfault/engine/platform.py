"""Which kind of device the code that is being traced will run on."""

from typing import Any

import jax

for_cpu: Any = jax.make_user_context(True)
"""`for_cpu.value` is false inside `with for_cpu(False)`. JAX keeps the two traces apart."""
