// Binds the ledger, which applies switches and baselines and writes JSON and SARIF.

#include "Bindings.h"

#include "hivm/Reports/Ledger.h"
#include "hivm/Reports/Reporting.h"

#include "llvm/Support/FormatVariadic.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace hivm::python {
namespace {

/// A ledger, and the sources that it reads.
struct OpenLedger {
  explicit OpenLedger(const ReportOptions &options)
      : ledger(valueOrThrow<std::invalid_argument>(Ledger::open(options, sources))) {}

  /// Takes a report as JSON, and returns the ruling as JSON and as text.
  nb::tuple add(const std::string &kernel, const std::string &target, const std::string &test,
                const std::string &report) {
    Ruling ruling = ledger.add({kernel, target, test},
                               valueOrThrow<std::invalid_argument>(reportFromJSON(report)));
    std::string text, json = llvm::formatv("{0}", llvm::json::Value(toJSON(ruling)));
    llvm::raw_string_ostream os(text);
    printFindings(ruling, sources, os);
    os << summarize(ruling) << '\n';
    return nb::make_tuple(decode(json), decode(text));
  }

  void write() const {
    OutputFiles files;
    llvm::Error error = ledger.addFilesTo(files);
    if (!error)
      error = files.commit();
    if (!error)
      return;
    PyErr_SetObject(PyExc_OSError, decode(llvm::toString(std::move(error))).ptr());
    throw nb::python_error();
  }

  llvm::SourceMgr sources;
  Ledger ledger;
};

} // namespace

void bindLedger(nb::module_ &extension) {
  nb::class_<ReportOptions>(extension, "ReportOptions")
      .def(nb::init<>())
      .def_rw("json", &ReportOptions::json)
      .def_rw("sarif", &ReportOptions::sarif)
      .def_rw("baseline", &ReportOptions::baseline)
      .def_rw("write_baseline", &ReportOptions::newBaseline)
      .def_rw("source_root", &ReportOptions::sourceRoot)
      .def_rw("ignore", &ReportOptions::ignored)
      .def_rw("warn", &ReportOptions::asWarnings)
      .def_rw("error", &ReportOptions::asErrors)
      .def_rw("werror", &ReportOptions::warningsAreErrors);
  nb::class_<OpenLedger>(extension, "Ledger")
      .def(nb::init<const ReportOptions &>())
      .def("add", &OpenLedger::add)
      .def("remarks", [](const OpenLedger &open) { return open.ledger.remarks(); })
      .def("write", &OpenLedger::write);
}

} // namespace hivm::python
