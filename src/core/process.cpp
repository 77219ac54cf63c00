#include "core/process.hpp"

#if defined(__linux__) && defined(__GNUC__)
#define QUIRE_FINDS_OTHER_COPIES
#include <link.h>

#include <cstring>

#include "core/support.hpp"
#endif

namespace quire::detail {

#ifdef QUIRE_FINDS_OTHER_COPIES

// A program exports no symbols unless it is linked with a special flag, so a plugin cannot ask the dynamic linker for
// its host's Process. Each copy of the library instead leaves an ELF note that points at its slot, and the first use in
// a copy looks through the notes of all that is loaded.
extern "C" {
[[gnu::visibility("hidden"), gnu::used]] Process* quire_process_slot = nullptr;
}

asm(R"(
  .pushsection .note.quire, "a", %note
  .balign 4
  .long 6, 4, 1
  .asciz "Quire"
  .balign 4
  .long quire_process_slot - .
  .popsection
)");

namespace {

Process* process_in_notes(const char* notes, const char* end, std::size_t alignment) {
  while (notes + sizeof(ElfW(Nhdr)) <= end) {
    ElfW(Nhdr) header;
    std::memcpy(&header, notes, sizeof(header));
    const char* description = notes + round_up(sizeof(header) + header.n_namesz, alignment);
    if (header.n_type == 1 && header.n_namesz == 6 && std::memcmp(notes + sizeof(header), "Quire", 6) == 0) {
      std::int32_t distance = 0;
      std::memcpy(&distance, description, sizeof(distance));
      auto* slot = reinterpret_cast<Process**>(const_cast<char*>(description) + distance);
      if (*slot != nullptr) return *slot;
    }
    notes = description + round_up(header.n_descsz, alignment);
  }
  return nullptr;
}

Process* find_or_make_process() {
  // The loader's lock is held during the walk, so of two copies that start together one publishes first.
  dl_iterate_phdr(
      [](dl_phdr_info* /*first*/, std::size_t /*size*/, void* /*unused*/) {
        dl_iterate_phdr(
            [](dl_phdr_info* module, std::size_t /*size*/, void* /*unused*/) {
              for (std::size_t i = 0; i < module->dlpi_phnum && quire_process_slot == nullptr; ++i) {
                const auto& segment = module->dlpi_phdr[i];
                if (segment.p_type != PT_NOTE) continue;
                // NOLINTNEXTLINE(performance-no-int-to-ptr)
                const auto* notes = reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr);
                quire_process_slot = process_in_notes(notes, notes + segment.p_memsz, segment.p_align == 8 ? 8 : 4);
              }
              return quire_process_slot != nullptr ? 1 : 0;
            },
            nullptr);
        if (quire_process_slot == nullptr) quire_process_slot = new Process;
        return 1;
      },
      nullptr);
  return quire_process_slot;
}

// Joining at load time keeps the Process reachable when the plugin that made it is unloaded.
[[maybe_unused]] const Process& joined = process();

}  // namespace

#else

namespace {

Process* find_or_make_process() { return new Process; }

}  // namespace

#endif

Process& process() {
  // Never destroyed, because a static World may be destroyed at any point of the program's exit.
  static Process* const shared = find_or_make_process();
  return *shared;
}

}  // namespace quire::detail
