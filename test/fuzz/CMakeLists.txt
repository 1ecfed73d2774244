# hivm_add_fuzzer(name source [libraries...]): instruments the libraries and links them in.
function(hivm_add_fuzzer name source)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  foreach(target fuzz-${name} ${ARGN})
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endfunction()

hivm_add_fuzzer(log LogFuzzer.cpp HIVMVendorSyntax)
hivm_add_fuzzer(syntax SyntaxFuzzer.cpp HIVMVendorSyntax HIVMCompanions HIVMDialect)
