"""clangd, for C and C++."""
