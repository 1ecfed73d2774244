// The toolkit includes this header of bisheng's. Its builtins are in hivm_simt.h.
