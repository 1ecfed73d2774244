// TPipe, which hands out buffers and event ids, and the queues that wrap flags around buffers.

#pragma once

#include "sync.h"

namespace hivm_api {

/// One buffer of a queue.
struct QueueSlot {
  static constexpr int8_t kNoId = -1;

  uint32_t address, bytes;
  bool isFree;
  /// The flags that say that it is filled, and that it may be filled again, and the ids with which
  /// they are set.
  Event filled, drained;
  int8_t filledId, drainedId;
  AscendC::TTagType tag;

  void awaitDrained() {
    if (drainedId == kNoId)
      return;
    drained.wait(drainedId);
    eventIds.release(drained, drainedId);
    drainedId = kNoId;
  }
};

inline AscendC::TTagType &tagOf(QueueSlot *slot) {
  if (!slot)
    __hivm_give_up("only a tensor from a queue has a user tag here");
  return slot->tag;
}

/// The pipe that fills a buffer between two positions, and the one that takes from it.
constexpr Event eventBetween(TPosition from, TPosition to) {
  Hardware source = GetPhyType(from), destination = GetPhyType(to);
  switch (source) {
  case Hardware::GM:
    return {PIPE_MTE2, destination == Hardware::UB   ? PIPE_V
                       : destination == Hardware::L1 ? PIPE_MTE1
                                                     : PIPE_M};
  case Hardware::UB:
    return destination == Hardware::GM   ? Event{PIPE_V, PIPE_MTE3}
           : destination == Hardware::UB ? Event{PIPE_MTE2, PIPE_MTE3}
                                         : Event{PIPE_MTE3, PIPE_MTE1};
  case Hardware::L1:
    return {PIPE_MTE1, destination == Hardware::FIXBUF ? PIPE_FIX : PIPE_M};
  default:
    return {PIPE_M, PIPE_FIX};
  }
}

/// A queue that names only its own position holds what goes out, or else what comes in. One in
/// VECCALC does neither, so its flags do not involve V.
constexpr bool sendsOut(TPosition position) {
  return position == TPosition::VECOUT || position == TPosition::CO1;
}
constexpr TPosition sourceOf(TPosition position) {
  Hardware memory = GetPhyType(position);
  return sendsOut(position) || position == TPosition::VECCALC ? position
         : memory == Hardware::UB || memory == Hardware::L1   ? TPosition::GM
                                                              : TPosition::A1;
}
constexpr TPosition destinationOf(TPosition position) {
  return sendsOut(position) ? TPosition::GM : position;
}

template <uint32_t capacity>
class BufferSource;

} // namespace hivm_api

namespace AscendC {

/// Its address may be a queue's last template argument. It only tunes the vendor's code.
struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

/// With a `depth` of 0, the caller keeps the tensor from `EnQue` to `DeQue`.
template <TPosition from, TPosition to, int32_t depth, auto = 0>
class TQueBind {
  using Slot = hivm_api::QueueSlot;

public:
  template <typename T>
  LocalTensor<T> AllocTensor() {
    if (!numSlots)
      hivm_api::fail("bad-operand", "this queue has no buffers; call InitBuffer first");
    if (!HasIdleBuffer())
      hivm_api::fail("deadlock", "AllocTensor waits for ever, since every buffer of its queue is "
                                 "in use; call FreeTensor first, or give the queue more buffers");
    while (!slots[cursor].isFree)
      cursor = (cursor + 1) % numSlots;
    Slot &slot = slots[cursor];
    cursor = (cursor + 1) % numSlots;
    slot.isFree = false;
    slot.awaitDrained();
    return tensorIn<T>(slot);
  }
  template <typename T>
  void AllocTensor(LocalTensor<T> &tensor) {
    tensor = AllocTensor<T>();
  }

  template <TPosition source, TPosition destination, typename T>
  bool EnQue(const LocalTensor<T> &tensor) {
    Slot &slot = slotOf(tensor);
    if constexpr (depth > 0) {
      if (!VacantInQue())
        hivm_api::fail("illegal-sync", "EnQue finds its queue full, and would lose a tensor; call "
                                       "DeQue first, or make the queue deeper");
      queued[(head + numQueued++) % depth] = &slot;
    }
    slot.filled = hivm_api::eventBetween(source, destination);
    slot.filledId = hivm_api::eventIds.take(slot.filled);
    slot.filled.set(slot.filledId);
    return true;
  }
  template <typename T>
  bool EnQue(const LocalTensor<T> &tensor) {
    return EnQue<from, to>(tensor);
  }

  template <TPosition source, TPosition destination, typename T>
  LocalTensor<T> DeQue() {
    static_assert(depth > 0, "a queue of depth 0 takes the tensor as an argument");
    if (!numQueued)
      hivm_api::fail("illegal-sync", "DeQue finds its queue empty; call EnQue first");
    Slot &slot = *queued[head];
    head = (head + 1) % depth;
    --numQueued;
    awaitFilled(slot, hivm_api::eventBetween(source, destination));
    return tensorIn<T>(slot);
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return DeQue<from, to, T>();
  }
  template <typename T>
  void DeQue(LocalTensor<T> &tensor) {
    awaitFilled(slotOf(tensor), kEvent);
  }

  template <typename T>
  void FreeTensor(const LocalTensor<T> &tensor) {
    Slot &slot = slotOf(tensor);
    if (slot.drained != kEvent.reversed())
      hivm_api::fail("deadlock", "FreeTensor sets another flag than the tensor's own queue waits "
                                 "for; free it in the queue that it came from");
    slot.drainedId = hivm_api::eventIds.take(slot.drained);
    slot.drained.set(slot.drainedId);
    slot.isFree = true;
  }
  void FreeAllEvent() {
    for (int i = 0; i < numSlots; ++i)
      slots[i].awaitDrained();
  }

  bool VacantInQue() const { return numQueued < depth; }
  bool HasTensorInQue() const { return numQueued > 0; }
  int32_t GetTensorCountInQue() const { return numQueued; }
  bool HasIdleBuffer() const {
    for (int i = 0; i < numSlots; ++i)
      if (slots[i].isFree)
        return true;
    return false;
  }

  // A pool gives it its buffers with these.
  void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t) {
    *this = {};
    slots = reinterpret_cast<Slot *>(first);
    numSlots = count;
  }
  void InitBufHandle(void *, uint32_t index, TBufHandle, uint32_t address, uint32_t bytes) {
    bytes = AlignUp(bytes, ONE_BLK_SIZE);
    slots[index] = {address, bytes, true, kEvent, kEvent.reversed(), Slot::kNoId, Slot::kNoId};
    if (int space = hivm_api::addressSpaceOf(GetPhyType(kPosition)))
      __hivm_name_queue_buffer(space, address, bytes, kEvent.from, kEvent.to);
  }

private:
  template <uint32_t>
  friend class hivm_api::BufferSource;
  static constexpr TPosition kPosition = GetPhyType(to) == Hardware::GM ? from : to;
  static constexpr hivm_api::Event kEvent = hivm_api::eventBetween(from, to);

  template <typename T>
  LocalTensor<T> tensorIn(Slot &slot) {
    return LocalTensor<T>({slot.address, slot.bytes, kPosition, &slot});
  }
  template <typename T>
  Slot &slotOf(const LocalTensor<T> &tensor) {
    Slot *slot = tensor.where.slot;
    if (!slot)
      hivm_api::fail("bad-operand", "this tensor comes from no queue");
    if (slot->isFree)
      hivm_api::fail("bad-operand", "this tensor has been freed already");
    return *slot;
  }
  static void awaitFilled(Slot &slot, hivm_api::Event event) {
    if (slot.filledId == Slot::kNoId)
      hivm_api::fail("deadlock", "DeQue waits for a tensor that no EnQue has put in");
    if (slot.filled != event)
      hivm_api::fail(
          "deadlock",
          "DeQue waits for another flag than EnQue has set; give both the same positions");
    slot.filled.wait(slot.filledId);
    hivm_api::eventIds.release(slot.filled, slot.filledId);
    slot.filledId = Slot::kNoId;
  }

  Slot *slots = nullptr;
  Slot *queued[depth ? depth : 1];
  int numSlots = 0, cursor = 0, head = 0, numQueued = 0;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<hivm_api::sourceOf(position), hivm_api::destinationOf(position), depth,
                             mask> {};

/// A buffer with no sync.
template <TPosition position = TPosition::LCM>
class TBuf {
public:
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset) const {
    LocalTensor<T> tensor(where);
    tensor.where.address += byteOffset;
    tensor.SetSize(count);
    return tensor;
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t count) const {
    return GetWithOffset<T>(count, 0);
  }
  template <typename T>
  LocalTensor<T> Get() const {
    return LocalTensor<T>(where);
  }

  // These let it stand in for a queue.
  template <typename T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <typename T>
  LocalTensor<T> DeQue() const {
    return Get<T>();
  }
  template <typename T>
  void EnQue(const LocalTensor<T> &) const {}
  template <typename T>
  void FreeTensor(const LocalTensor<T> &) const {}

  void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}
  void InitBufHandle(void *, uint32_t, TBufHandle, uint32_t address, uint32_t bytes) {
    where = {address, AlignUp(bytes, ONE_BLK_SIZE), position};
    hivm_api::nameBuffer(position, address, where.bytes);
  }

private:
  hivm_api::LocalBytes where;
};

} // namespace AscendC

namespace hivm_api {

/// Cuts buffers from the memories, one after the other. It has room for `capacity` in queues.
template <uint32_t capacity>
class BufferSource {
public:
  template <TPosition from, TPosition to, int32_t depth, auto mask>
  bool InitBuffer(AscendC::TQueBind<from, to, depth, mask> &queue, uint8_t count, uint32_t bytes) {
    queue.InitStartBufHandle(takeSlots(count), count, bytes);
    for (int i = 0; i < count; ++i)
      queue.InitBufHandle(this, i, nullptr, cut(queue.kPosition, bytes).address, bytes);
    return true;
  }
  template <TPosition position>
  bool InitBuffer(AscendC::TBuf<position> &buffer, uint32_t bytes) {
    buffer.InitBufHandle(this, 0, nullptr, cut(position, bytes).address, bytes);
    return true;
  }

  template <typename Pool>
  bool InitBufPool(Pool &pool, uint32_t bytes) {
    pool.hivmSource().startAt(cut(Pool::poolPos, bytes));
    return true;
  }
  /// The pool gets the memory of `other`.
  template <typename Pool, typename Other>
  bool InitBufPool(Pool &pool, uint32_t, Other &other) {
    pool.hivmSource().startAt(other.hivmSource().extent);
    return true;
  }

  BufferSource &hivmSource() { return *this; }
  /// The first byte of a memory that no buffer has.
  uint32_t endOf(Hardware memory) const { return next[int(memory)]; }

protected:
  template <uint32_t>
  friend class BufferSource;

  /// The next `count` slots, which it then counts as used.
  AscendC::TBufHandle takeSlots(uint32_t count) {
    if (numSlots + count > capacity)
      fail("bad-operand", "there are more buffers in queues than a TPipe or TBufPool can hold");
    numSlots += count;
    return reinterpret_cast<AscendC::TBufHandle>(slots + numSlots - count);
  }
  void startAt(LocalBytes part) {
    extent = part;
    next[int(GetPhyType(part.position))] = part.address;
  }
  /// Takes the flags that free buffers still have set, and forgets all buffers.
  void drain() {
    for (uint32_t i = 0; i < numSlots; ++i)
      slots[i].awaitDrained();
    numSlots = 0;
    for (uint32_t &address : next)
      address = 0;
  }

  LocalBytes cut(TPosition position, uint32_t bytes) {
    uint32_t &address = next[int(GetPhyType(position))];
    LocalBytes part = {address, AscendC::AlignUp(bytes, kBlockBytes), position};
    address += part.bytes;
    if (extent.bytes && address > extent.address + extent.bytes)
      __hivm_report("overrun", "this buffer does not fit into what is left of its TBufPool");
    return part;
  }

  QueueSlot slots[capacity];
  uint32_t numSlots = 0;
  uint32_t next[int(Hardware::MAX)] = {};
  /// All that a pool may hand out.
  LocalBytes extent;
};

/// The state of a pool whose class cuts the buffers itself.
template <TPosition position, uint32_t capacity>
struct OpenSource : BufferSource<capacity> {
  using Base = BufferSource<capacity>;
  using Base::drain, Base::numSlots, Base::slots, Base::takeSlots;

  /// A `TBuf` takes a slot too, and leaves it as it is.
  OpenSource() {
    for (QueueSlot &slot : slots)
      slot.drainedId = QueueSlot::kNoId;
  }
  ~OpenSource() { drain(); }

  uint32_t address() const { return this->endOf(GetPhyType(position)); }
  void moveTo(uint32_t to) {
    this->next[int(GetPhyType(position))] = to;
    this->cut(position, 0);
  }
};

} // namespace hivm_api

namespace AscendC {

template <TPosition position, uint32_t capacity = 4>
class TBufPool : public hivm_api::BufferSource<capacity> {
public:
  static constexpr TPosition poolPos = position;

  ~TBufPool() { Reset(); }
  void Reset() { this->drain(); }
};

class TPipe;
__BLOCK_LOCAL__ inline TPipe *g_tPipePtr;

class TPipe : public hivm_api::BufferSource<64> {
public:
  TPipe() {
    InitSocState();
    Init();
  }
  TPipe(const TPipe &) = delete;
  ~TPipe() {
    if (isLive)
      Destroy();
  }

  void Init() {
    hivm_api::eventIds = {true};
    if ASCEND_IS_AIC
      for (int i = 0; i < kCubeFlags; ++i)
        SetFlag<HardEvent::M_MTE1>(AllocEventID<HardEvent::M_MTE1>());
    g_tPipePtr = this;
    isLive = true;
  }
  void Reset() {
    drain();
    __hivm_forget_buffers();
    InitSocState();
  }
  void DestroyWithoutPipeAll() {
    drain();
    __hivm_forget_buffers();
    if ASCEND_IS_AIC
      for (int id = 0; id < kCubeFlags; ++id)
        WaitFlag<HardEvent::M_MTE1>(id);
    hivm_api::eventIds = {};
    isLive = false;
  }
  void Destroy() {
    DestroyWithoutPipeAll();
    pipe_barrier(PIPE_ALL);
  }

  // Kernels also call these through `GetTPipePtr()` when they have no pipe.
  template <HardEvent event>
  static TEventID AllocEventID() {
    return hivm_api::eventIds.take(hivm_api::eventOf(event));
  }
  template <HardEvent event>
  static void ReleaseEventID(TEventID id) {
    hivm_api::eventIds.release(hivm_api::eventOf(event), id);
  }
  static TEventID FetchEventID(HardEvent event) {
    return hivm_api::eventIds.lowestFree(hivm_api::eventOf(event));
  }
  template <HardEvent event>
  static TEventID FetchEventID() {
    return FetchEventID(event);
  }

private:
  /// On the cube core it keeps this many flags from M to MTE1 set, for the matmul library.
  static constexpr int kCubeFlags = 3;
  bool isLive = false;
};

inline TPipe *GetTPipePtr() { return g_tPipePtr; }

/// Gives `tensor` the part of UB that the pipe has not handed out.
template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T> &tensor) {
  uint32_t first = g_tPipePtr ? g_tPipePtr->endOf(Hardware::UB) : 0;
  tensor = LocalTensor<T>({first, TMP_UB_OFFSET - Std::min(first, TMP_UB_OFFSET), position});
  return tensor.GetLength() > 0;
}

} // namespace AscendC

using AscendC::GetTPipePtr;

/// Makes a pool of the class in whose body it stands.
#define EXTERN_IMPL_BUFPOOL(Class, position, capacity)                                             \
public:                                                                                            \
  static constexpr AscendC::TPosition poolPos = position;                                          \
  void Init() { Reset(); }                                                                         \
  void Reset() { hivmState.drain(); }                                                              \
  AscendC::TBufHandle GetBufHandle(uint8_t index) {                                                \
    return reinterpret_cast<AscendC::TBufHandle>(hivmState.slots + index);                         \
  }                                                                                                \
  uint32_t GetCurAddr() { return hivmState.address(); }                                            \
  void SetCurAddr(uint32_t address) { hivmState.moveTo(address); }                                 \
  uint8_t GetCurBufSize() { return hivmState.numSlots; }                                           \
  void SetCurBufSize(uint8_t count) { hivmState.takeSlots(count - hivmState.numSlots); }           \
  hivm_api::BufferSource<capacity> &hivmSource() { return hivmState; }                             \
                                                                                                   \
private:                                                                                           \
  hivm_api::OpenSource<position, capacity> hivmState
