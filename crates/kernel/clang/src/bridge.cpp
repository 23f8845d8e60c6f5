// Runs clang's parser and code generator, which have no interface in C. `lib.rs` is the other side.

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace llvm;

namespace {

// `Found` in `lib.rs`.
struct Found {
  int error;
  bool is_directory;
  uint64_t identity[2];
  const char* bytes;
  size_t length;
};

// `Caller` in `lib.rs`.
struct Caller {
  void* state;
  void (*find)(void* state, const char* path, size_t length, Found* found);
  void (*finish)(void* state, const char* log, size_t log_length, const char* assembly, size_t assembly_length);
};

class OpenFile : public vfs::File {
 public:
  OpenFile(vfs::Status status, StringRef text) : status_(status), text_(text) {}
  ErrorOr<vfs::Status> status() override { return status_; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine& name, int64_t, bool, bool) override {
    return MemoryBuffer::getMemBufferCopy(text_, name);
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  StringRef text_;
};

// All that clang learns of files comes from the caller.
class CallersFiles : public vfs::FileSystem {
 public:
  explicit CallersFiles(const Caller& caller) : caller_(caller) {}

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine& path) override {
    std::string name = path.str();
    Found found;
    caller_.find(caller_.state, name.data(), name.size(), &found);
    if (found.error) return std::error_code(found.error, std::generic_category());
    auto type = found.is_directory ? sys::fs::file_type::directory_file : sys::fs::file_type::regular_file;
    vfs::Status status(name, {found.identity[0], found.identity[1]}, {}, 0, 0, found.length, type, sys::fs::all_read);
    return std::make_unique<OpenFile>(status, StringRef(found.bytes, found.length));
  }
  ErrorOr<vfs::Status> status(const Twine& path) override {
    auto file = openFileForRead(path);
    return file ? (*file)->status() : file.getError();
  }
  vfs::directory_iterator dir_begin(const Twine&, std::error_code& error) override {
    error = refusal();
    return {};
  }
  std::error_code setCurrentWorkingDirectory(const Twine&) override { return refusal(); }
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return refusal(); }

 private:
  static std::error_code refusal() { return std::make_error_code(std::errc::operation_not_supported); }

  const Caller& caller_;
};

// clang's own action would also set LLVM's options, for the whole process.
class Lower : public clang::ASTFrontendAction {
 public:
  std::string assembly;

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler, StringRef name) override {
    auto generator = clang::CreateLLVMCodeGen(compiler, name, context_);
    generator_ = generator.get();
    return generator;
  }
  void EndSourceFileAction() override {
    if (Module* module = generator_->GetModule()) raw_string_ostream(assembly) << *module;
  }

  LLVMContext context_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace

extern "C" bool gpugrind_clang_compile(const char* const* arguments, size_t count, const Caller* caller) {
  std::string log;
  raw_string_ostream stream(log);
  Lower lower;
  clang::DiagnosticOptions plain;
  clang::TextDiagnosticPrinter printer(stream, plain);
  clang::DiagnosticsEngine of_arguments(clang::DiagnosticIDs::create(), plain, &printer, false);
  clang::CompilerInstance compiler;
  bool is_built = clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, count}, of_arguments);
  if (is_built) {
    compiler.setVirtualFileSystem(makeIntrusiveRefCnt<CallersFiles>(*caller));
    compiler.createDiagnostics(new clang::TextDiagnosticPrinter(stream, compiler.getDiagnosticOpts()));
    compiler.setVerboseOutputStream(stream);
    is_built = compiler.ExecuteAction(lower);
  }
  caller->finish(caller->state, log.data(), log.size(), lower.assembly.data(), lower.assembly.size());
  return is_built;
}
