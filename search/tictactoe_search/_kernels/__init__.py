"""How the engine is compiled: all that leans on numba's and LLVM's own interfaces."""
