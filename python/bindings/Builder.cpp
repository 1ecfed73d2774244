// Binds the IR builder behind `@hivm.jit`. Its handles are valid while their builder lives.
//
// Ops are created in front of a marker, a placeholder op that `finish` removes. Unlike an
// insertion point, a marker keeps its place however many ops later come before or after it.

#include "Bindings.h"

#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/VendorSyntax/Printer.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Verifier.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

using namespace mlir;

namespace hivm::python {
namespace {

struct Handle {
  Operation *op;
};

/// A file, a line and a column.
using Frame = std::tuple<std::string, unsigned, unsigned>;
using Index = std::variant<int64_t, Value>;

std::vector<Value> toVector(ValueRange values) { return {values.begin(), values.end()}; }

OpFoldResult toFoldResult(OpBuilder &builder, const Index &index) {
  if (const auto *value = std::get_if<Value>(&index))
    return *value;
  return builder.getIndexAttr(std::get<int64_t>(index));
}

SmallVector<OpFoldResult> toFoldResults(OpBuilder &builder, ArrayRef<Index> indices) {
  return llvm::map_to_vector(indices, [&](const Index &i) { return toFoldResult(builder, i); });
}

Attribute toAttribute(OpBuilder &builder, nb::handle value) {
  if (value.is_none())
    return builder.getUnitAttr();
  if (nb::isinstance<nb::bool_>(value))
    return builder.getBoolAttr(nb::cast<bool>(value));
  if (nb::isinstance<nb::int_>(value))
    return builder.getI64IntegerAttr(nb::cast<int64_t>(value));
  if (nb::isinstance<nb::str>(value))
    return builder.getStringAttr(nb::cast<std::string>(value));
  if (nb::isinstance<Type>(value))
    return TypeAttr::get(nb::cast<Type>(value));
  if (nb::isinstance<nb::list>(value))
    return builder.getDenseI64ArrayAttr(nb::cast<std::vector<int64_t>>(value));
  if (nb::isinstance<nb::tuple>(value)) {
    SmallVector<Attribute> elements;
    for (nb::handle element : value)
      elements.push_back(toAttribute(builder, element));
    return builder.getArrayAttr(elements);
  }
  if (nb::isinstance<nb::dict>(value)) {
    NamedAttrList entries;
    for (auto [name, entry] : nb::borrow<nb::dict>(value))
      entries.set(nb::cast<std::string>(name), toAttribute(builder, entry));
    return entries.getDictionary(builder.getContext());
  }
  return nb::cast<Attribute>(value);
}

/// Replaces an op that has no results yet.
Operation *withResults(Operation *op, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types,
                       op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *result = OpBuilder(op).create(state);
  op->erase();
  return result;
}

/// A Python `with` block hides no variable, so what is used after a scope becomes its results.
void exportValues(Operation *scope) {
  Block &body = scope->getRegion(0).front();
  auto isOutside = [&](OpOperand &use) { return !body.findAncestorOpInBlock(*use.getOwner()); };
  SmallVector<Value> exported;
  for (Operation &op : body)
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        exported.push_back(result);
  body.getTerminator()->setOperands(exported);
  scope = withResults(scope, ValueRange(exported).getTypes());
  for (auto [inner, outer] : llvm::zip(exported, scope->getResults()))
    inner.replaceUsesWithIf(outer, isOutside);
}

class IRBuilder {
public:
  explicit IRBuilder(const std::string &part)
      : module{context, ModuleOp::create(UnknownLoc::get(&context->mlir))} {
    for (StringRef name :
         {"arith", "func", "hacc", "hivm", "math", "memref", "memref_ext", "scf", "scope"})
      context->mlir.getOrLoadDialect(name);
    setModuleAttribute("hacc.target", nb::cast(keyword("hacc.target", '"' + part + '"')));
  }

  void setModuleAttribute(const std::string &name, nb::handle value) {
    (*module.op)->setAttr(name, toAttribute(builder, value));
  }

  Type scalarType(const std::string &name) { return parseType(name, &context->mlir); }

  Type functionType(const std::vector<Type> &inputs) { return builder.getFunctionType(inputs, {}); }

  /// A size that is absent is dynamic.
  Type memrefType(const std::vector<std::optional<int64_t>> &sizes, Type element, Attribute space,
                  bool anyLayout) {
    auto shape = llvm::map_to_vector(
        sizes, [](std::optional<int64_t> size) { return size.value_or(ShapedType::kDynamic); });
    MemRefLayoutAttrInterface layout;
    if (anyLayout)
      layout = StridedLayoutAttr::get(&context->mlir, ShapedType::kDynamic,
                                      SmallVector<int64_t>(shape.size(), ShapedType::kDynamic));
    return MemRefType::get(shape, element, layout, space);
  }

  Attribute number(Type type, std::variant<int64_t, double> value) {
    if (const auto *real = std::get_if<double>(&value))
      return FloatAttr::get(type, *real);
    unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    return IntegerAttr::get(type, APInt(64, std::get<int64_t>(value), true).trunc(width));
  }

  /// A case of an enum, such as PIPE_V of hivm.pipe.
  Attribute keyword(const std::string &kind, const std::string &name) {
    Attribute attribute = parseAttribute("#" + kind + "<" + name + ">", &context->mlir);
    if (!attribute)
      throw std::invalid_argument(kind + " has no case " + name);
    return attribute;
  }

  /// The frames are those of a call stack, innermost last.
  Location location(const std::vector<Frame> &frames) {
    std::optional<Location> result;
    for (const auto &[file, line, column] : frames) {
      Location place = FileLineColLoc::get(&context->mlir, file, line, column);
      result = result ? Location(CallSiteLoc::get(place, *result)) : place;
    }
    return result.value_or(builder.getUnknownLoc());
  }

  Location namedLocation(const std::string &name, Location location) {
    return NameLoc::get(builder.getStringAttr(name), location);
  }

  Handle top() {
    builder.setInsertionPointToEnd(module.op->getBody());
    return mark({});
  }

  Handle marker(Handle before) {
    builder.setInsertionPoint(before.op);
    return mark({});
  }

  /// A value that `replace` defines later.
  Value placeholder(Handle before, Type type) {
    builder.setInsertionPoint(before.op);
    return mark(type).op->getResult(0);
  }

  Handle create(Handle before, Location location, const std::string &name,
                const std::vector<std::vector<Value>> &groups, const std::vector<Type> &results,
                const nb::dict &attributes, unsigned regions) {
    OperationState state(location, name);
    if (!state.name.isRegistered())
      throw std::invalid_argument("there is no op " + name);
    SmallVector<ValueRange> ranges(groups.begin(), groups.end());
    hivm::detail::buildDataOp(state, ranges,
                              cast<DictionaryAttr>(toAttribute(builder, attributes)).getValue());
    state.addTypes(results);
    for (unsigned index = 0; index < regions; ++index)
      state.addRegion();
    builder.setInsertionPoint(before.op);
    return {builder.create(state)};
  }

  /// Gives an empty region its block. Returns a marker at the block's end, and its arguments.
  std::pair<Handle, std::vector<Value>> block(Handle parent, unsigned region,
                                              const std::vector<Type> &types,
                                              const std::vector<Location> &locations) {
    Block *block = builder.createBlock(&parent.op->getRegion(region), {}, types, locations);
    return {mark({}), toVector(block->getArguments())};
  }

  Value subview(Handle before, Location location, Value source, const std::vector<Index> &offsets,
                const std::vector<Index> &sizes, const std::vector<Index> &strides) {
    builder.setInsertionPoint(before.op);
    return memref::SubViewOp::create(builder, location, source, toFoldResults(builder, offsets),
                                     toFoldResults(builder, sizes),
                                     toFoldResults(builder, strides));
  }

  Value reinterpret(Handle before, Location location, Value source, const Index &offset,
                    const std::vector<Index> &sizes, const std::vector<Index> &strides) {
    builder.setInsertionPoint(before.op);
    auto fixed = [](const Index &index) {
      const auto *number = std::get_if<int64_t>(&index);
      return number ? *number : ShapedType::kDynamic;
    };
    auto from = cast<MemRefType>(source.getType());
    auto layout =
        StridedLayoutAttr::get(&context->mlir, fixed(offset), llvm::map_to_vector(strides, fixed));
    auto type = MemRefType::get(llvm::map_to_vector(sizes, fixed), from.getElementType(), layout,
                                from.getMemorySpace());
    return memref::ReinterpretCastOp::create(
        builder, location, type, source, toFoldResult(builder, offset),
        toFoldResults(builder, sizes), toFoldResults(builder, strides));
  }

  /// The same elements in another shape. Absent unless they are evenly spaced.
  std::optional<Value> reshape(Handle before, Location location, Value source,
                               const std::vector<int64_t> &shape) {
    builder.setInsertionPoint(before.op);
    auto oneGroup = [](int64_t rank) {
      return SmallVector<ReassociationIndices>{llvm::to_vector<2>(llvm::seq(rank))};
    };
    auto type = cast<MemRefType>(source.getType());
    if (type.getRank() > 1) {
      SmallVector<int64_t> strides = type.getStridesAndOffset().first;
      if (!ShapedType::isStaticShape(strides) ||
          !memref::CollapseShapeOp::isGuaranteedCollapsible(type, oneGroup(type.getRank())))
        return std::nullopt;
      source = memref::CollapseShapeOp::create(builder, location, source, oneGroup(type.getRank()));
    }
    if (shape.size() == 1)
      return source;
    return memref::ExpandShapeOp::create(builder, location, ArrayRef<int64_t>(shape), source,
                                         oneGroup(int64_t(shape.size())));
  }

  Module finish() {
    for (Operation *marker : std::exchange(markers, {}))
      marker->erase();
    module.op->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (!op->getNumRegions() && isOpTriviallyDead(op))
        op->erase();
    });
    module.op->walk([](Operation *op) {
      if (op->getName().getStringRef() == "scope.scope")
        exportValues(op);
    });
    Diagnostics diagnostics(*context);
    if (failed(verify(*module.op)))
      diagnostics.fail("the frontend built invalid IR");
    return std::move(module);
  }

private:
  Handle mark(TypeRange types) {
    return {markers.emplace_back(
        UnrealizedConversionCastOp::create(builder, builder.getUnknownLoc(), types, ValueRange()))};
  }

  std::shared_ptr<Context> context = std::make_shared<Context>();
  Module module;
  OpBuilder builder{&context->mlir};
  std::vector<Operation *> markers;
};

nb::str printWithLocations(Module &module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printForVendor(*module.op, os, OpPrintingFlags().enableDebugInfo());
  return decode(text);
}

int64_t capacity(const std::string &part, std::string_view spaceName) {
  for (unsigned space = 0; space < kNumSpaces; ++space)
    if (name(Space(space)) == spaceName)
      return Target::named(part).value().capacity(Space(space));
  return 0;
}

bool ordersVectorOps(const std::string &part) {
  return Target::named(part).value().ordersItself(Pipe::V);
}

} // namespace

void bindBuilder(nb::module_ &extension) {
  nb::class_<Type>(extension, "Type").def("same", [](Type a, Type b) { return a == b; });
  nb::class_<Value>(extension, "Value")
      .def_prop_ro("type", [](Value value) { return value.getType(); })
      .def("replace", [](Value value, Value other) { value.replaceAllUsesWith(other); });
  [[maybe_unused]] nb::class_<Attribute> attribute(extension, "Attribute");
  [[maybe_unused]] nb::class_<Location> location(extension, "Location");
  nb::class_<Handle>(extension, "Operation")
      .def_prop_ro("results", [](Handle handle) { return toVector(handle.op->getResults()); })
      .def("add_results", [](Handle &handle, const std::vector<Type> &types) {
        handle.op = withResults(handle.op, types);
      });
  nb::class_<IRBuilder>(extension, "Builder")
      .def(nb::init<const std::string &>())
      .def("set_module_attribute", &IRBuilder::setModuleAttribute, nb::arg(), nb::arg().none())
      .def("scalar_type", &IRBuilder::scalarType)
      .def("function_type", &IRBuilder::functionType)
      .def("memref_type", &IRBuilder::memrefType)
      .def("number", &IRBuilder::number)
      .def("keyword", &IRBuilder::keyword)
      .def("location", &IRBuilder::location)
      .def("named_location", &IRBuilder::namedLocation)
      .def("top", &IRBuilder::top)
      .def("marker", &IRBuilder::marker)
      .def("placeholder", &IRBuilder::placeholder)
      .def("create", &IRBuilder::create)
      .def("block", &IRBuilder::block)
      .def("subview", &IRBuilder::subview)
      .def("reinterpret", &IRBuilder::reinterpret)
      .def("reshape", &IRBuilder::reshape)
      .def("finish", &IRBuilder::finish);
  extension.def("print_with_locations", printWithLocations);
  extension.def("capacity", capacity);
  extension.def("orders_vector_ops", ordersVectorOps);
  extension.attr("EVENT_IDS") = kNumEventIds;
  extension.attr("CROSS_CORE_IDS") = kNumCrossCoreIds;
}

} // namespace hivm::python
