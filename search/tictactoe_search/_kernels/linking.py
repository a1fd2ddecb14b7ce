"""Kernels become machine code only as part of the entry points that call them.

numba would link, optimise and assemble each kernel, and then all of it again inside each caller,
at every level. That more than doubles the time that the engine takes to compile.
"""

from graphlib import TopologicalSorter
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Just the kernel's own code, as it was lowered."""

    # There is no machine code to hand an environment to, and only Python objects would need one.
    codegen = SimpleNamespace(set_env=lambda _name, _environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _EntryPointLibrary(JITCodeLibrary):  # type: ignore[misc]
    _linking_libraries: list[Any]

    def finalize(self) -> None:
        """Callers are linked before their callees, as the linker drops what nothing calls yet."""
        callees, unseen = {}, [self]
        while unseen:
            if (library := unseen.pop()) not in callees:
                is_whole = library is not self and not isinstance(library, _KernelLibrary)
                callees[library] = [] if is_whole else library._linking_libraries
                unseen += callees[library]
        self._linking_libraries = [*TopologicalSorter(callees).static_order()][-2::-1]
        super().finalize()


class KernelCompiler(Compiler):  # type: ignore[misc]
    _library_type: type[Any] = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self._library_type(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class EntryPointCompiler(KernelCompiler):
    _library_type = _EntryPointLibrary
